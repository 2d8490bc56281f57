/* sink.h - a collector's settings, and the writing of its flushes into a shop's database. */
#ifndef FEATURES_COLLECTORS_SINK_SINK_H
#define FEATURES_COLLECTORS_SINK_SINK_H

#include "base/list.h"
#include "base/os/stopper.h"
#include "core/node/node.h"
#include "db/foreign/foreign.h"

/* settings.c reads the collectors. They never change afterwards, so any thread may use them. */

#define COLLECTOR_MAX_NAME 100
#define RECORD_MAX_SIZE (256 * KIB)
#define FLUSH_MAX_ROWS 10000

enum on_duplicate {
    DUPLICATE_REJECT,
    DUPLICATE_IGNORE,
    DUPLICATE_UPDATE,
};

/* Records go either to a queue, or to a database with a table, a statement or both. */
struct sink {
    const char *queue;
    const char *url;
    enum dialect dialect;

    const char *table;
    struct list columns; /* of text_pair: a column, and a JSON pointer */
    enum on_duplicate on_duplicate;
    struct list unique; /* the columns of the key that an update goes by */

    const char *statement;
    struct list params; /* a JSON pointer for each "?" */
};

/* The field at `pointer` must be one of `values`, a JSON value or a list of them. */
struct condition {
    const char *pointer;
    struct slice values;
};

struct collector {
    struct buffer buffer; /* first, so that its check_room can find the rest */
    const char *tenant;
    const char *name;
    const char *full_name; /* the tenant and the name, stored as the records' owner */
    struct list conditions;
    int64_t rows;
    int64_t age_ms;
    int64_t backlog;
    struct sink sink;

    /* A statement that runs on arrival is a collector of its own, which gets a copy of each record
     * and flushes at once. It thus has the same guarantees, with its own counts and rejects. */
    const struct collector *follower;
    bool is_follower;
};

/* Reads one entry of `collectors`, and appends it and any follower to the list `all`. */
void collector_read(struct fields *entry, void *all);

/* Returns NULL if the tenant has no collector of this name. */
const struct collector *collectors_find(const struct list *all, const char *tenant,
                                        const char *name);

/* Returns whether a record passes `where`. 10 matches "10", as PHP may write either. */
bool collector_wants(const struct collector *collector, struct arena *arena, struct slice data);

extern const struct setting collector_settings[];

/* sink.c writes a flush. Its calls block, and only one thread at a time may use a connection. */

struct record {
    int64_t id;
    const char *owner; /* its collector's full name */
    int64_t received_at;
    int64_t size;
    struct slice data; /* a JSON object, as it was sent */

    const char *error; /* why the sink has refused it; not stored */
};

/* The store commits a flush's id and its records' ids before the sink sees it, and the sink commits
 * that id with the rows. So a flush can be sent any number of times, and is written once. */
struct flush {
    const char *id;      /* the time in hexadecimal, so that ids sort by age, and a random part */
    struct list records; /* sorted by id */
    bool is_forced;      /* a person has said that whatever fails is the record's fault */
    bool wrote_unsafely; /* the sink has shown that some of its rows could not be rolled back */
};

#define FLUSH_TIME_FORMAT "%012" PRIx64
#define FLUSH_TIME_DIGITS 12

/* Connects, and checks that the sink can write each flush exactly once. Returns NULL if not. */
struct foreign *sink_open(const struct collector *collector, struct err *err);

/* Writes the records in one transaction, or finds that an earlier try has. Either way, those that
 * the sink has refused get their `error`. After an error, close the connection and try again. It
 * gives up if `stopper` is set. */
MUST_USE enum rc sink_write(struct foreign *db, const struct collector *collector,
                            struct flush *flush, const struct stopper *stopper, struct err *err);

/* Deletes the markers in bida_flushes of flushes that are much older than this one. */
MUST_USE enum rc sink_prune(struct foreign *db, const struct collector *collector,
                            const struct flush *flush, struct err *err);

#endif
