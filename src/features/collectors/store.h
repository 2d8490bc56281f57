/* store.h - the SQL of collectors: their records, and how each one's flush stands.
 * Engine threads only. */
#ifndef COLLECTORS_STORE_H
#define COLLECTORS_STORE_H

#include "core/engine/counters.h"
#include "core/engine/row_lease.h"
#include "features/collectors/sink/flush.h"
#include "features/collectors/sink/settings.h"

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
    const char *members; /* its records' ids, separated by spaces */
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

#endif
