/* store.h - the SQL of batches. For the thread that has the transaction, in whose arena the results
 * live. To store a batch's change, call batch_counts_settle, which also does what must go with it.
 */
#ifndef BATCHES_STORE_H
#define BATCHES_STORE_H

#include "batches/batch.h"
#include "core/api/page.h"

/* The kind of the counters that have each tenant's batches, by state. */
#define BATCH_COUNTS "batches"

struct list batch_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking);

/* NULL if the tenant has no such batch. */
struct batch *batch_store_find(struct txn *txn, const char *tenant, int64_t id,
                               enum db_locking locking);

/* Inserts a batch that was not read from the store, and otherwise writes what has changed. */
void batch_store_save(struct txn *txn, struct batch *batch);

/* NULL and 0 match anything. */
struct batch_filter {
    const char *tenant;
    const char *name;
    enum batch_state state;
};

void batch_store_collect(struct txn *txn, struct page *page, const struct batch_filter *filter);

/* Locks up to `limit` that ended by `cutoff_ms` and have no member left. */
struct list batch_store_spent(struct txn *txn, int64_t cutoff_ms, size_t limit);

/* With their callbacks. */
void batch_store_delete(struct txn *txn, const struct list *batches);

/* They have a row of their own, or each change of the counts would write their payloads again. */
struct callbacks {
    int64_t id;
    const char *queues[CALLBACK_COUNT]; /* NULL where there is none */
    struct slice payloads[CALLBACK_COUNT];
};

void callback_store_insert(struct txn *txn, const struct callbacks *callbacks);

/* NULL if the batch has none. */
struct callbacks *callback_store_find(struct txn *txn, int64_t batch_id);

#endif
