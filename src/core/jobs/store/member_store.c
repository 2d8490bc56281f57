#include "core/jobs/store/job_store.h"

#define BY_BATCH DB_BY_INDEX("bida_jobs_by_batch")
#define IN_RANGE BY_BATCH "WHERE batch_id = ? AND standing = ? AND {last_id} > ?"
#define RANGE_ARGS(range, last)                                                         \
    DB_ARGS(db_int((range).batch_id), db_int((range).status), db_int((range).after_id), \
            db_int((int64_t)(last)))

struct db_args job_store_member_ids(struct txn *txn, struct member_range range, size_t limit)
{
    return db_query_ids(txn->db, txn->arena,
                        "SELECT id FROM bida_jobs " IN_RANGE " ORDER BY {last_id} LIMIT ?",
                        RANGE_ARGS(range, limit));
}

int64_t job_store_count_members(struct txn *txn, struct member_range *range, int64_t limit)
{
    const char *sql = "SELECT COUNT(*), MAX(id) FROM (SELECT id FROM bida_jobs " //
        IN_RANGE " ORDER BY {last_id} LIMIT ?) part";
    const struct db_value *row =
        list_first(db_query(txn->db, txn->arena, sql, RANGE_ARGS(*range, limit)));

    if (row == NULL)
        return 0;
    range->after_id = max_i64(range->after_id, row[1].integer);
    return row[0].integer;
}

struct list job_store_lock_members(struct txn *txn, struct member_range range, int64_t last_id)
{
    return job_store_select(txn, IN_RANGE " AND {last_id} <= ? ORDER BY {last_id} {lock_free}",
                            RANGE_ARGS(range, last_id));
}

static const struct db_column error_columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    DB_ENUM(struct job, state, JOB_STATE_COUNT, COLUMN_FIXED),
    DB_ENUM(struct job, ended_by, JOB_ENDING_COUNT, COLUMN_FIXED),
    DB_ENUM_AS("standing", struct job, member_status, MEMBER_STATUS_COUNT, COLUMN_FIXED),
    JOB_COLUMN(flags, FIELD_INT, COLUMN_FIXED),
    DB_ENUM(struct job, error_class, CLASS_COUNT, COLUMN_FIXED),
    JOB_COLUMN(blocked_by, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    JOB_COLUMN(error, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(queue, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(attempts, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table errors_table = DB_TABLE("bida_jobs", struct job, error_columns);

struct map job_store_errors_by_id(struct txn *txn, struct arena *arena, struct db_args ids)
{
    struct list jobs = db_fetch(txn->db, arena, &errors_table, ids, DB_NO_LOCK);

    return map_by_id(&jobs);
}

struct list job_store_member_errors(struct txn *txn, struct arena *arena, struct member_range range,
                                    size_t limit)
{
    return db_select(txn->db, arena, &errors_table, IN_RANGE " ORDER BY {last_id} LIMIT ?",
                     RANGE_ARGS(range, limit));
}

bool job_store_has_running_member(struct txn *txn, int64_t batch_id)
{
    struct member_range pending = { batch_id, MEMBER_PENDING, 0 };

    return db_query_int(txn->db,
                        "SELECT id FROM bida_jobs " IN_RANGE
                        " AND COALESCE(state, NULL) = ? LIMIT 1",
                        RANGE_ARGS(pending, JOB_RUNNING)) != 0;
}
