/* Gives out ids, from ranges that are reserved in the store.
 *
 * A range starts at the present date in microseconds, so a store that is restored from a backup
 * still gives new ids. Old ranges are dropped, so ids from all nodes are roughly in time order. */
#include "core/engine/internal.h"

#include "base/clock.h"

#define IDS_PER_MS 1000
#define RANGE_SIZE 60000
#define RANGE_LIFE_MS (4 * SECOND_MS)

struct id_range ids_reserve(const struct txn *txn)
{
    struct db *db = txn->db;
    int64_t stored =
        db_query_int(db, "SELECT next_id FROM bida_sequence WHERE id = 1 {lock}", DB_NO_ARGS);
    int64_t first = max_i64(stored, txn->date_ms * IDS_PER_MS);
    struct id_range range = { first, first + RANGE_SIZE, txn->now_ms };

    db_exec(db, "UPDATE bida_sequence SET next_id = ? WHERE id = 1", DB_ARGS(db_int(range.end)));
    return range;
}

int64_t id_pool_take(struct id_pool *pool, int64_t now_ms)
{
    struct id_range *range = &pool->range;
    int64_t id = 0;

    pthread_mutex_lock(&pool->lock);
    if (range->next < range->end && now_ms <= range->reserved_at_ms + RANGE_LIFE_MS)
        id = range->next++;
    pthread_mutex_unlock(&pool->lock);
    return id;
}

bool id_pool_is_low(struct id_pool *pool, int64_t now_ms)
{
    pthread_mutex_lock(&pool->lock);

    struct id_range range = pool->range;

    pthread_mutex_unlock(&pool->lock);
    return range.end - range.next < RANGE_SIZE / 2 ||
           now_ms > range.reserved_at_ms + RANGE_LIFE_MS / 2;
}

void id_pool_refill(struct id_pool *pool, struct id_range range)
{
    if (range.end == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    if (range.end > pool->range.end)
        pool->range = range;
    pthread_mutex_unlock(&pool->lock);
}
