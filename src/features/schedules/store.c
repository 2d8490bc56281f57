#include "core/engine/counters.h"
#include "features/schedules/schedules.h"

#define BY_NAME DB_BY_INDEX("bida_schedules_by_name")
#define BY_DUE DB_BY_INDEX("bida_schedules_due")
#define BY_ARMED DB_BY_INDEX("bida_schedules_armed")

#define COLUMN(member, field, role) DB_COLUMN(struct schedule, member, field, role)

/* A run changes only the columns up to the history. */
#define PROGRESS_COLUMN_COUNT 6

static const struct db_column columns[] = {
    COLUMN(id, FIELD_INT64, COLUMN_KEY),
    COLUMN(due_at, FIELD_INT64, COLUMN_CHANGING),
    COLUMN(armed_at, FIELD_INT64, COLUMN_CHANGING),
    COLUMN(last_job_id, FIELD_INT64, COLUMN_CHANGING),
    COLUMN(skips_in_a_row, FIELD_INT64, COLUMN_CHANGING),
    COLUMN(history, FIELD_TEXT, COLUMN_CHANGING),
    COLUMN(tenant, FIELD_TEXT, COLUMN_FIXED),
    COLUMN(name, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct schedule, clock, SCHEDULE_CLOCK_COUNT, COLUMN_CHANGING),
    COLUMN(cron, FIELD_TEXT, COLUMN_CHANGING),
    COLUMN(timezone, FIELD_TEXT, COLUMN_CHANGING),
    COLUMN(every_ms, FIELD_INT64, COLUMN_CHANGING),
    COLUMN(queue, FIELD_TEXT, COLUMN_CHANGING),
    COLUMN(retry, FIELD_TEXT, COLUMN_CHANGING),
    DB_ENUM(struct schedule, overlap, OVERLAP_RULE_COUNT, COLUMN_CHANGING),
    DB_ENUM(struct schedule, missed, MISSED_RULE_COUNT, COLUMN_CHANGING),
    COLUMN(created_at, FIELD_INT64, COLUMN_FIXED),
    COLUMN(updated_at, FIELD_INT64, COLUMN_CHANGING),
    COLUMN(payload, FIELD_BYTES, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_schedules", struct schedule, columns);
static const struct db_table progress_table = { "bida_schedules", sizeof(struct schedule), columns,
                                                PROGRESS_COLUMN_COUNT };

struct schedule *schedule_store_find(struct txn *txn, const char *tenant, const char *name,
                                     enum db_locking locking)
{
    const char *clauses = locking == DB_LOCK ? BY_NAME "WHERE tenant = ? AND name = ? {lock}"
                                             : BY_NAME "WHERE tenant = ? AND name = ?";

    return list_first(
        db_select(txn->db, txn->arena, &table, clauses, DB_ARGS(db_text(tenant), db_text(name))));
}

struct list schedule_store_list(struct txn *txn, const char *tenant, const char *after_name,
                                size_t limit)
{
    return db_select(txn->db, txn->arena, &table,
                     BY_NAME "WHERE tenant = ? AND name > ? ORDER BY name LIMIT ?",
                     DB_ARGS(db_text(tenant), db_text(after_name), db_int((int64_t)limit)));
}

struct list schedule_store_due(struct txn *txn, enum schedule_clock clock, int64_t until_ms,
                               size_t limit)
{
    return db_select(txn->db, txn->arena, &table,
                     BY_DUE "WHERE clock = ? AND due_at <= ? ORDER BY due_at LIMIT ? {lock_free}",
                     DB_ARGS(db_int(clock), db_int(until_ms), db_int((int64_t)limit)));
}

struct list schedule_store_armed_after(struct txn *txn, int64_t date_ms, size_t limit)
{
    return db_select(txn->db, txn->arena, &table,
                     BY_ARMED "WHERE armed_at > ? ORDER BY armed_at LIMIT ? {lock_free}",
                     DB_ARGS(db_int(date_ms), db_int((int64_t)limit)));
}

int64_t schedule_store_next_due(struct txn *txn, enum schedule_clock clock)
{
    int64_t due_at = db_query_int(txn->db,
                                  "SELECT due_at FROM bida_schedules " BY_DUE
                                  "WHERE clock = ? ORDER BY due_at LIMIT 1",
                                  DB_ARGS(db_int(clock)));

    return due_at == 0 ? UNLIMITED : due_at;
}

int64_t schedule_store_count(struct txn *txn, const char *tenant, enum schedule_clock clock,
                             int64_t until_ms)
{
    return db_query_int(txn->db,
                        "SELECT COUNT(*) FROM bida_schedules " BY_DUE
                        "WHERE clock = ? AND due_at <= ? AND tenant = ?",
                        DB_ARGS(db_int(clock), db_int(until_ms), db_text(tenant)));
}

static void count(struct txn *txn, const struct schedule *schedule, int64_t change)
{
    if (schedule != NULL) {
        struct counts *counts = counters_change(txn, SCHEDULE_COUNTS, schedule->tenant, "");

        counts->of[schedule->clock == SCHEDULE_PAUSED ? COUNT_OF_PAUSED : COUNT_OF_ACTIVE] +=
            change;
    }
}

void schedule_store_save(struct txn *txn, const struct schedule *before,
                         const struct schedule *after)
{
    struct list only = list_of(txn->arena, after != NULL ? after : before);

    if (before == NULL)
        db_write(txn->db, &table, DB_INSERT, &only);
    else
        db_write(txn->db, &table, after == NULL ? DB_DELETE : DB_UPDATE, &only);
    count(txn, before, -1);
    count(txn, after, 1);
}

void schedule_store_update_progress(struct txn *txn, const struct list *schedules)
{
    db_write(txn->db, &progress_table, DB_UPDATE, schedules);
}
