/* collectors.h - buffers records on disk, and writes them to a shop's database in bulk. Only engine
 * threads may call these functions, unless a comment says otherwise.
 *
 * post_routes.c stores a record, flush_step.c puts it in a flush, and flusher.c has sink/ write
 * that flush. flush_step.c then deletes the record, or moves it to the rejects. */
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

/* The context of these tables is the struct collectors. */
extern const struct route record_routes[];
extern const struct route collector_routes[];
extern const struct eraser record_erasers[];

/* The main thread starts and joins one flusher thread for each collector. A stop waits for a write
 * that is under way. */
void flushers_start(void *self);
void flushers_stop(void *self);

static inline struct reject_owner rejects_of_collector(const struct collector *collector)
{
    return (struct reject_owner){ collector->tenant, collector->buffer.subject };
}

/* Returns the collector in the path, or refuses the request and returns NULL. Any thread. */
const struct collector *route_find_collector(struct request *request);

/* Returns RC_TOO_MANY if the backlog of the collector, or of its follower, is full. */
MUST_USE enum rc collector_check_room(struct txn *txn, const struct collector *collector,
                                      struct err *err);

/* Buffers new records for the collector, and copies of them for its follower. */
void collector_add_records(struct txn *txn, const struct collector *collector,
                           const struct list *records);

/* store.c has the SQL for records, and for the state of each collector's flush. */

/* These counters are kept for each collector. The enum's numbers are stored. */
#define RECORD_COUNTS "records"

enum record_count {
    RECORDS_BUFFERED,
    RECORDS_WRITTEN,
    RECORDS_FILTERED,
};

struct flush_state {
    const char *name;     /* the collector's full name */
    int64_t requested_at; /* records up to this time are wanted in the sink now */

    /* These describe the flush that is under way. `flush_id` is NULL if there is none. */
    const char *flush_id;
    const char *record_ids; /* separated by spaces */
    struct row_lease lease;
    bool is_forced; /* as in struct flush */

    int64_t flushed_at;
    int64_t failures; /* in a row */
    const char *error;
};

/* Returns a state of zeros if the collector has no row yet. */
struct flush_state *flush_state_read(struct txn *txn, const struct collector *collector,
                                     enum db_locking locking);
void flush_state_save(struct txn *txn, const struct flush_state *state);

struct counts collector_counts(struct txn *txn, const struct collector *collector);
struct counts *collector_counts_change(struct txn *txn, const struct collector *collector);

/* This key is signalled when a flush may be due. */
uint64_t collector_wait_key(const struct collector *collector);

struct record *record_new(struct txn *txn, int64_t id, struct slice data);

/* Stores new records, counts them, and wakes the flusher if a flush may be due. */
void records_add(struct txn *txn, const struct collector *collector, const struct list *records);

/* Returns the oldest records, without their data. */
struct list records_oldest(struct txn *txn, const struct collector *collector, size_t limit);

/* Returns the records in `arena`, sorted by id. */
struct list records_fetch(struct txn *txn, struct arena *arena, struct db_args ids);

void records_delete(struct txn *txn, const struct collector *collector, const struct list *records);

/* flush_step.c has the operation with which a flusher reports on its last flush and takes the next,
 * in one commit. It waits until a flush is due. Its context is the struct collectors. */

struct flush_step {
    const struct collector *collector;
    int64_t holder;

    /* `last.id` is NULL if there is nothing to report. `error` says why the flush was not written,
     * or is NULL. A step that reports an error takes no new flush. */
    struct flush last;
    const char *error;

    /* This is the result, in an arena that the caller frees. Its `id` is NULL if there is none. */
    struct flush next;
};

extern const struct op_kind flush_step_kind;

/* Moves the buffered records to the rejects, as a later flush may have written them. */
bool collectors_secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                                struct restore_mark *mark);

#endif
