#include "core/jobs/store/queue_store.h"

static const struct db_column queue_columns[] = {
    DB_COLUMN(struct queue_row, tenant, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct queue_row, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct queue_row, is_paused, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct queue_row, paused_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct queue_row, paused_until, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct queue_row, rate_clock_us, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table queues_table =
    DB_TABLE("bida_queues", struct queue_row, queue_columns);

static struct list select_queues(struct txn *txn, const char *clauses, struct db_args args)
{
    return db_select(txn->db, txn->arena, &queues_table, clauses, args);
}

struct queue_row *queue_store_find(struct txn *txn, const char *tenant, const char *name,
                                   enum db_locking locking)
{
    const char *clauses = locking == DB_LOCK ? "WHERE tenant = ? AND name = ? {lock}"
                                             : "WHERE tenant = ? AND name = ?";

    return list_first(select_queues(txn, clauses, DB_ARGS(db_text(tenant), db_text(name))));
}

void queue_store_add(struct txn *txn, const char *tenant, const char *name)
{
    struct list rows = list_of(txn->arena, &(struct queue_row){ .tenant = tenant, .name = name });

    db_write(txn->db, &queues_table, DB_INSERT_IF_NEW, &rows);
}

void queue_store_update(struct txn *txn, const struct queue_row *row)
{
    struct list rows = list_of(txn->arena, row);

    db_write(txn->db, &queues_table, DB_UPDATE, &rows);
}

void queue_store_delete(struct txn *txn, const struct queue_row *row)
{
    struct list rows = list_of(txn->arena, row);

    db_write(txn->db, &queues_table, DB_DELETE, &rows);
}

int64_t queue_store_count(struct txn *txn, const char *tenant)
{
    return db_query_int(txn->db,
                        "SELECT COUNT(*) FROM bida_queues WHERE tenant = ? AND name NOT LIKE '@%'",
                        DB_ARGS(db_text(tenant)));
}

struct list queue_store_list(struct txn *txn, const char *tenant, const char *after_name,
                             size_t limit)
{
    return select_queues(
        txn, "WHERE tenant = ? AND name > ? AND name NOT LIKE '@%' ORDER BY name LIMIT ?",
        DB_ARGS(db_text(tenant), db_text(after_name), db_int((int64_t)limit)));
}

struct list queue_store_all(struct txn *txn, const char *tenant)
{
    return select_queues(txn, "WHERE tenant = ? ORDER BY name", DB_ARGS(db_text(tenant)));
}

struct list queue_store_paused(struct txn *txn)
{
    return select_queues(txn, "WHERE is_paused = 1 OR paused_until > ?",
                         DB_ARGS(db_int(txn->now_ms)));
}
