/* collectors.h - gathers records on disk, and writes them to a shop's database in bulk.
 *
 * A record's way through the files: post_routes stores it; turn puts it in a flush; flusher carries
 * that to sink, which has insert write the SQL; and turn deletes it, or moves it to rejects. */
#ifndef FEATURES_COLLECTORS_COLLECTORS_H
#define FEATURES_COLLECTORS_COLLECTORS_H

#include "core/alerts/alerts.h"
#include "core/engine/counters.h"
#include "core/engine/row_lease.h"
#include "core/node/erasure.h"
#include "core/rejects/rejects.h"
#include "features/collectors/sink/sink.h"

struct collectors {
    const char *feature_name;
    struct list all; /* of struct collector */
    struct jobs *jobs;
    const struct alerts *alerts;
    struct list flushers;
    struct stopper *stopper;
};

/* Their context is the struct collectors. */
extern const struct route record_routes[];
extern const struct route collector_routes[];
extern const struct eraser record_erasers[];

/* Each collector has a thread, which carries its flushes from the store to the sink. A stop waits
 * for a write that is under way. */
void flushers_start(void *self);
void flushers_stop(void *self);

static inline struct reject_owner rejects_of_collector(const struct collector *collector)
{
    return (struct reject_owner){ collector->tenant, collector->buffer.subject };
}

/* In a route's `read`: the collector that the path names. NULL if the request is refused. */
const struct collector *route_find_collector(struct request *request);

/* The rest are for engine threads. RC_TOO_MANY, if the collector has its full backlog. */
MUST_USE enum rc collector_check_room(struct txn *txn, const struct collector *collector,
                                      struct err *err);

/* Buffers records that have their `id` and `data`, for the collector and its follower. */
void collector_add_records(struct txn *txn, const struct collector *collector,
                           const struct list *records);

/* store.c: the SQL of collectors: their records, and how each one's flush stands.
 * Engine threads only. */

/* Counters, by collector. The numbers are stored. */
#define RECORD_COUNTS "records"

enum record_count {
    RECORDS_BUFFERED,
    RECORDS_WRITTEN,
    RECORDS_FILTERED,
};

struct flush_state {
    const char *name;     /* the collector's full name */
    int64_t requested_at; /* records up to this time are wanted in the sink now */

    /* The flush that is under way, or NULL. */
    const char *flush_id;
    const char *record_ids; /* its records' ids, separated by spaces */
    struct row_lease lease;
    bool is_forced; /* flush.h */

    int64_t flushed_at;
    int64_t failures; /* in a row */
    const char *error;
};

/* Never NULL. */
struct flush_state *flush_state_read(struct txn *txn, const struct collector *collector,
                                     enum db_locking locking);
void flush_state_save(struct txn *txn, const struct flush_state *state);

struct counts collector_counts(struct txn *txn, const struct collector *collector);
struct counts *collector_counts_change(struct txn *txn, const struct collector *collector);

/* Signalled when a flush may be due. */
uint64_t collector_wait_key(const struct collector *collector);

struct record *record_new(struct txn *txn, int64_t id, struct slice data);

/* Stores new records, counts them, and wakes the flusher if a flush may be due. */
void records_add(struct txn *txn, const struct collector *collector, const struct list *records);

/* The oldest, without their data. */
struct list records_oldest(struct txn *txn, const struct collector *collector, size_t limit);

/* By id, and in `arena`. */
struct list records_fetch(struct txn *txn, struct arena *arena, struct db_args ids);

void records_delete(struct txn *txn, const struct collector *collector, const struct list *records);

/* flush_step.c: what a flusher does in the store, in one commit: it reports on the flush that it
 * had, and takes the next one, waiting until one is due. */

struct flush_step {
    const struct collector *collector;
    int64_t holder;

    /* The last flush, if its `id` is not NULL; and why it was not written, or NULL. After a failure
     * the turn takes nothing. */
    struct flush last;
    const char *error;

    /* The answer, in an arena that the caller frees. Its `id` is NULL if there is none. */
    struct flush next;
};

/* Its context is the struct collectors. */
extern const struct op_kind flush_step_kind;

#endif
