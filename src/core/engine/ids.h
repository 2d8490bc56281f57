/* ids.h - gives out ids, from ranges that are reserved in the store. Engine threads only.
 *
 * A range starts at the current time in microseconds, so a store that is restored from a backup
 * still gives new ids. Old ranges are dropped, so ids from all nodes are roughly in time order. */
#ifndef CORE_ENGINE_IDS_H
#define CORE_ENGINE_IDS_H

#include <pthread.h>

#include "db/db.h"

struct id_range {
    int64_t next;
    int64_t end;
    int64_t reserved_at_ms;
};

/* The connections of a node share this range. Its reservation has committed. */
struct id_pool {
    pthread_mutex_t lock;
    struct id_range range;
};

/* Reserves a range in the open transaction. It locks a row that every node needs. */
struct id_range ids_reserve(struct db *db, int64_t now_ms);

/* Returns an id, or 0 if the pool is empty or too old. */
int64_t id_pool_take(struct id_pool *pool, int64_t now_ms);

/* Tells whether the pool may run out during the next commit. */
bool id_pool_is_low(struct id_pool *pool, int64_t now_ms);

/* Takes what is left of a range whose reservation has committed. */
void id_pool_refill(struct id_pool *pool, struct id_range range);

#endif
