/* ids.h - ids, from blocks that are reserved in the store. Engine threads only.
 *
 * A block starts at the clock's microsecond, so a store that is put back to yesterday still gives
 * new ids. Giving up an old block keeps the ids of several nodes close to the order of time. */
#ifndef ENGINE_IDS_H
#define ENGINE_IDS_H

#include <pthread.h>

#include "db/db.h"

struct id_block {
    int64_t next;
    int64_t end;
    int64_t reserved_at_ms;
};

/* The block that a node's connections share. Its reservation has committed. */
struct id_pool {
    pthread_mutex_t lock;
    struct id_block block;
};

/* Reserves a block in the open transaction. It locks a row that every node needs. */
struct id_block ids_reserve(struct db *db, int64_t now_ms);

/* An id, or 0 if the pool is empty or old. */
int64_t id_pool_take(struct id_pool *pool, int64_t now_ms);

/* Whether the pool may not last through another commit. */
bool id_pool_is_low(struct id_pool *pool, int64_t now_ms);

/* Takes what is left of a block whose reservation has committed. */
void id_pool_refill(struct id_pool *pool, struct id_block block);

#endif
