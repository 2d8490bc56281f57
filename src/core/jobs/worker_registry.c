#include "core/jobs/worker_registry.h"

#include "base/hash.h"
#include "base/text/text.h"
#include "core/jobs/rules/job.h"

#define BY_TIME DB_BY_INDEX("bida_workers_by_time")

struct cache_update {
    _Atomic int64_t *slot;
    int64_t value;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct worker_row, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct worker_row, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct worker_row, host, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct worker_row, name, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct worker_row, queue, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct worker_row, seen_at, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_workers", struct worker_row, columns);

struct worker_row worker_row_of(const char *tenant, const char *host, const char *name,
                                const char *queue)
{
    uint64_t place = hash_bytes(hash_bytes(0, slice_of(tenant)), slice_of(queue));
    uint64_t hash = hash_bytes(hash_bytes(place, slice_of(host)), slice_of(name));

    /* The id is positive, and never 0. */
    return (struct worker_row){ (int64_t)(hash >> 2) + 1, tenant, host, name, queue, 0 };
}

struct worker_row worker_registry_read(const struct request *request, struct fields *body)
{
    const char *host = fields_text(body, "host", JOB_MAX_LABEL);
    const char *name = fields_text(body, "worker", JOB_MAX_LABEL);

    if (host == NULL)
        host = request->peer_host != NULL ? request->peer_host(request) : "";
    return worker_row_of(request->caller->tenant, host, text_or(name, ""), request->params[0]);
}

static void update_cache(void *subject, bool committed)
{
    const struct cache_update *update = subject;

    if (committed)
        *update->slot = update->value;
}

void worker_registry_note(struct worker_cache *cache, struct txn *txn, const struct list *workers)
{
    struct list stale = list_in(txn->arena);
    struct map listed = map_in(txn->arena);

    LIST_EACH (struct worker_row, row, workers) {
        struct cache_update wanted = { &cache->slots[row->id % WORKER_CACHE_SLOTS],
                                       row->id + txn->now_ms / MINUTE_MS };

        if (*wanted.slot == wanted.value || map_get_id(&listed, row->id) != NULL)
            continue;
        row->seen_at = txn->now_ms;
        map_put_id(&listed, row->id, row);
        list_append(&stale, row);
        txn_on_end(txn, update_cache,
                   memcpy(arena_alloc(txn->arena, sizeof wanted), &wanted, sizeof wanted));
    }
    db_write(txn->db, &table, DB_INSERT_OR_SET, &stale);
}

struct list worker_registry_recent(struct txn *txn, const char *tenant, int64_t since_ms,
                                   size_t limit)
{
    return db_select(txn->db, txn->arena, &table,
                     BY_TIME "WHERE seen_at >= ? AND tenant = ? ORDER BY seen_at DESC LIMIT ?",
                     DB_ARGS(db_int(since_ms), db_text(tenant), db_int((int64_t)limit)));
}

struct list worker_registry_fetch(struct txn *txn, struct db_args ids)
{
    return db_fetch(txn->db, txn->arena, &table, ids, DB_NO_LOCK);
}

size_t worker_registry_prune(struct txn *txn, size_t limit)
{
    return db_delete_selected(
        txn->db, txn->arena, &table,
        BY_TIME "WHERE seen_at < ? ORDER BY seen_at LIMIT ? {lock_free}",
        DB_ARGS(db_int(txn->now_ms - LONGEST_LEASE_MS - HOUR_MS), db_int((int64_t)limit)));
}
