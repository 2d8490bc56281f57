/* flush.h - records on their way to a sink. Any thread. */
#ifndef COLLECTORS_SINK_FLUSH_H
#define COLLECTORS_SINK_FLUSH_H

#include "base/list.h"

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

#endif
