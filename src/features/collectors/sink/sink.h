/* sink.h - writes a flush into a shop's database, once. It blocks; one thread at a time. */
#ifndef FEATURES_COLLECTORS_SINK_SINK_H
#define FEATURES_COLLECTORS_SINK_SINK_H

#include "base/list.h"
#include "base/os/stopper.h"
#include "features/collectors/sink/settings.h"

struct record {
    int64_t id;
    const char *owner; /* its collector's full name */
    int64_t received_at;
    int64_t size;
    struct slice data; /* a JSON object, as it was sent */

    const char *error; /* why the sink has refused it; not stored */
};

/* Its id and its members are committed in the store before the sink sees it, and the sink commits
 * the id together with the rows. So it can be sent any number of times, and is written once. */
struct flush {
    const char *id;      /* the time in hexadecimal, so that ids sort by age, and a random part */
    struct list records; /* by id */
    bool is_forced;      /* a person has said that whatever fails is the record's fault */
    bool wrote_unsafely; /* the sink has shown that some of its rows could not be rolled back */
};

#define FLUSH_TIME_FORMAT "%012" PRIx64
#define FLUSH_TIME_DIGITS 12

/* Connects, and checks that the sink can keep the promise. NULL if it cannot. */
struct foreign *sink_open(const struct collector *collector, struct err *err);

/* Writes the records in one transaction, or finds that an earlier try has. Either way, those that
 * the sink has refused get their `error`. After an error, close the connection and try again. It
 * gives up if `stopper` is set. */
MUST_USE enum rc sink_write(struct foreign *db, const struct collector *collector,
                            struct flush *flush, const struct stopper *stopper, struct err *err);

/* Deletes the sink's notes of flushes that are much older than this one. */
MUST_USE enum rc sink_prune(struct foreign *db, const struct collector *collector,
                            const struct flush *flush, struct err *err);

#endif
