/* queue_store.h - the SQL of queues. Engine threads only. Results are in the txn's arena. */
#ifndef CORE_JOBS_STORE_QUEUE_STORE_H
#define CORE_JOBS_STORE_QUEUE_STORE_H

#include "core/engine/txn.h"

struct queue_row {
    const char *tenant;
    const char *name;
    bool is_paused;    /* until it is resumed */
    int64_t paused_at; /* these two are of a pause that ends by itself */
    int64_t paused_until;
    int64_t rate_clock_us; /* rate.h */
};

static inline bool queue_row_is_paused(const struct queue_row *row, int64_t now_ms)
{
    return row->is_paused || row->paused_until > now_ms;
}

/* NULL if the queue has never been used. */
struct queue_row *queue_store_find(struct txn *txn, const char *tenant, const char *name,
                                   enum db_locking locking);

/* Does nothing if the queue is stored already. */
void queue_store_add(struct txn *txn, const char *tenant, const char *name);

void queue_store_update(struct txn *txn, const struct queue_row *row);
void queue_store_delete(struct txn *txn, const struct queue_row *row);

/* These two leave out the built-in queues. The list is sorted by name. */
int64_t queue_store_count(struct txn *txn, const char *tenant);
struct list queue_store_list(struct txn *txn, const char *tenant, const char *after_name,
                             size_t limit);

/* This one includes the built-in queues. */
struct list queue_store_all(struct txn *txn, const char *tenant);

/* Returns the paused queues of all tenants. */
struct list queue_store_paused(struct txn *txn);

#endif
