/* The queries of job_store.h that find jobs by their queue, state or time. */
#include "core/jobs/store/job_store.h"

#define MAX_PRIORITIES_SEARCHED 100

#define BY_DUE DB_BY_INDEX("bida_jobs_due")
#define BY_REFERENCE DB_BY_INDEX("bida_jobs_by_reference")

#define IN_OUTCOME "WHERE tenant = ? AND queue = ? AND outcome = ?"
#define IS_DUE BY_DUE "WHERE tenant = ? AND queue = ? AND is_due = 1"
#define IN_ORDER " ORDER BY priority, run_at, {last_id}"
#define FAILED_OR_DELAYED                                                                        \
    BY_CLOCK "WHERE state = ? AND clock_at > 0 AND is_due = 0 AND tenant = ? AND queue = ? AND " \
             "(flags & ?) = 0"

struct list job_store_due(struct txn *txn, const char *tenant, const char *queue, size_t limit)
{
    return job_store_select(txn, IS_DUE IN_ORDER " LIMIT ? {lock_free}",
                            DB_ARGS(db_text(tenant), db_text(queue), db_int((int64_t)limit)));
}

/* The ids are read first, without a lock. InnoDB locks the row after a range too, and a lease of
 * that row's queue would then pass over it. */
struct list job_store_due_urgent(struct txn *txn, const char *tenant, const char *queue,
                                 int64_t max_priority, size_t limit)
{
    struct db_args ids = db_query_ids(
        txn->db, txn->arena,
        "SELECT id FROM bida_jobs " IS_DUE " AND priority <= ?" IN_ORDER " LIMIT ?",
        DB_ARGS(db_text(tenant), db_text(queue), db_int(max_priority), db_int((int64_t)limit)));
    struct list locked = job_store_fetch(txn, ids, DB_LOCK_FREE);
    struct list due = list_in(txn->arena);

    LIST_EACH (struct job, job, &locked) {
        if (job->is_due)
            list_append(&due, job);
    }
    return due;
}

struct job *job_store_first_due(struct txn *txn, const char *tenant, const char *queue)
{
    return list_first(job_store_select(txn, IS_DUE IN_ORDER " LIMIT 1",
                                       DB_ARGS(db_text(tenant), db_text(queue))));
}

struct job *job_store_first_failed_or_delayed(struct txn *txn, const struct job_filter *filter)
{
    return list_first(job_store_select(txn, FAILED_OR_DELAYED " ORDER BY clock_at LIMIT 1",
                                       DB_ARGS(db_int(filter->state), db_text(filter->tenant),
                                               db_text(filter->queue), db_int(JOB_IS_WAITLISTED))));
}

struct list job_store_lock_failed_or_delayed(struct txn *txn, const struct job_filter *filter,
                                             size_t limit)
{
    return job_store_select(
        txn, FAILED_OR_DELAYED " AND batch_id IS NULL ORDER BY clock_at LIMIT ? {lock}",
        DB_ARGS(db_int(filter->state), db_text(filter->tenant), db_text(filter->queue),
                db_int(JOB_IS_WAITLISTED), db_int((int64_t)limit)));
}

struct list job_store_by_clock(struct txn *txn, enum job_state state, int64_t until_ms,
                               size_t limit)
{
    int kept_flags = state == JOB_FAILED ? JOB_IS_OWED : 0;

    return job_store_select(
        txn,
        BY_CLOCK "WHERE state = ? AND clock_at > 0 AND clock_at <= ?"
                 " AND (flags & ?) = 0 ORDER BY clock_at LIMIT ? {lock_free}",
        DB_ARGS(db_int(state), db_int(until_ms), db_int(kept_flags), db_int((int64_t)limit)));
}

struct list job_store_failed(struct txn *txn, const char *tenant, const char *queue,
                             int64_t after_id, size_t limit)
{
    return job_store_select(
        txn, BY_OUTCOME IN_OUTCOME " AND {last_id} > ? ORDER BY {last_id} LIMIT ? {lock}",
        DB_ARGS(db_text(tenant), db_text(queue), db_int(JOB_FAILED), db_int(after_id),
                db_int((int64_t)limit)));
}

struct list job_store_running(struct txn *txn, const char *tenant, const char *queue)
{
    return job_store_select(txn,
                            BY_CLOCK "WHERE state = ? AND clock_at > 0"
                                     " AND tenant = ? AND queue = ? {lock}",
                            DB_ARGS(db_int(JOB_RUNNING), db_text(tenant), db_text(queue)));
}

struct db_args job_store_ids_of_worker(struct txn *txn, int64_t worker_id)
{
    return db_query_ids(txn->db, txn->arena,
                        "SELECT id FROM bida_jobs " BY_CLOCK
                        "WHERE state = ? AND clock_at > 0 AND worker_id = ?",
                        DB_ARGS(db_int(JOB_RUNNING), db_int(worker_id)));
}

int64_t job_store_next_wake(struct txn *txn, enum job_state state)
{
    int64_t at_ms = db_query_int(txn->db,
                                 "SELECT clock_at FROM bida_jobs " BY_CLOCK
                                 "WHERE state = ? AND clock_at > 0 ORDER BY clock_at LIMIT 1",
                                 DB_ARGS(db_int(state)));

    return at_ms == 0 ? UNLIMITED : at_ms;
}

/* When the first job of any of a queue's waitlists came due; 0 if there is none. */
static int64_t waitlists_oldest_due(struct txn *txn, const char *tenant, const char *queue)
{
    const char *sql = "SELECT MIN((SELECT run_at FROM bida_blocked " BLOCKED_IN_ORDER
                      "WHERE waitlist_id = bida_waitlists.id ORDER BY priority, run_at LIMIT 1))"
                      " FROM bida_waitlists " WAITLISTS_BY_QUEUE "WHERE tenant = ? AND queue = ?";

    return db_query_int(txn->db, sql, DB_ARGS(db_text(tenant), db_text(queue)));
}

/* The index has the oldest job of each priority first, so this reads one row for each priority. */
bool job_store_has_due(struct txn *txn, const char *tenant, const char *queue)
{
    const char *sql = "SELECT 1 FROM bida_jobs " IS_DUE " ORDER BY priority, run_at LIMIT 1";

    return db_query(txn->db, txn->arena, sql, DB_ARGS(db_text(tenant), db_text(queue))).count > 0;
}

int64_t job_store_oldest_due(struct txn *txn, const char *tenant, const char *queue)
{
    const char *sql = "SELECT priority, run_at FROM bida_jobs " IS_DUE
                      " AND priority >= ? ORDER BY priority, run_at LIMIT 1";
    int64_t priority = 0;
    int64_t oldest = waitlists_oldest_due(txn, tenant, queue);

    for (int hop = 0; hop < MAX_PRIORITIES_SEARCHED; hop++) {
        struct db_args args = DB_ARGS(db_text(tenant), db_text(queue), db_int(priority));
        const struct db_value *row = list_first(db_query(txn->db, txn->arena, sql, args));

        if (row == NULL)
            break;
        priority = row[0].integer + 1;
        oldest = oldest == 0 ? row[1].integer : min_i64(oldest, row[1].integer);
    }
    return oldest;
}

int64_t job_store_oldest_due_age_ms(struct txn *txn, const char *tenant, const char *queue)
{
    int64_t oldest = job_store_oldest_due(txn, tenant, queue);

    return oldest == 0 ? 0 : max_i64(0, txn->now_ms - oldest);
}

int64_t job_store_oldest_unfinished(struct txn *txn, const char *tenant, const char *queue,
                                    enum job_flag flag)
{
    static const enum job_state outcomes[] = { 0, JOB_FAILED };
    /* Ids rise with time, so the oldest is among the first, however many wait behind them. */
    const char *sql = "SELECT MIN(created_at) FROM (SELECT created_at FROM bida_jobs " //
        BY_OUTCOME IN_OUTCOME " AND (flags & ?) <> 0 ORDER BY {last_id} LIMIT 1000) earliest";
    int64_t oldest = txn->now_ms;

    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        int64_t found = db_query_int(
            txn->db, sql,
            DB_ARGS(db_text(tenant), db_text(queue), db_int(outcomes[i]), db_int(flag)));

        if (found != 0)
            oldest = min_i64(oldest, found);
    }
    return oldest;
}

struct list job_store_by_reference(struct txn *txn, struct arena *arena,
                                   const struct job_filter *filter, int64_t after_id, size_t limit)
{
    static const struct db_column columns[] = {
        JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
        JOB_COLUMN(queue, FIELD_TEXT, COLUMN_FIXED),
        DB_ENUM(struct job, state, JOB_STATE_COUNT, COLUMN_FIXED),
        JOB_COLUMN(flags, FIELD_INT, COLUMN_FIXED),
        DB_COLUMN_AS("payload", struct job, small_payload, FIELD_BYTES, COLUMN_FIXED),
    };
    static const struct db_table referring = DB_TABLE("bida_jobs", struct job, columns);

    return db_select(txn->db, arena, &referring,
                     BY_REFERENCE "WHERE tenant = ? AND reference = ? AND {last_id} > ?"
                                  " ORDER BY {last_id} LIMIT ?",
                     DB_ARGS(db_text(filter->tenant), db_text(filter->reference), db_int(after_id),
                             db_int((int64_t)limit)));
}

struct db_args job_store_queue_ids(struct txn *txn, struct queue_range range, size_t limit)
{
    return db_query_ids(txn->db, txn->arena,
                        "SELECT id FROM bida_jobs " BY_OUTCOME IN_OUTCOME
                        " AND {last_id} > ? ORDER BY {last_id} LIMIT ?",
                        DB_ARGS(db_text(range.tenant), db_text(range.queue), db_int(range.outcome),
                                db_int(range.after_id), db_int((int64_t)limit)));
}

bool job_store_count_queue(struct txn *txn, struct queue_range *range, int64_t limit,
                           int64_t by_state[JOB_STATE_COUNT])
{
    const char *sql = "SELECT state, COUNT(*), MAX(id) FROM (SELECT state, id FROM bida_jobs " //
        BY_OUTCOME IN_OUTCOME " AND {last_id} > ? ORDER BY {last_id} LIMIT ?) part GROUP BY state";
    struct list rows =
        db_query(txn->db, txn->arena, sql,
                 DB_ARGS(db_text(range->tenant), db_text(range->queue), db_int(range->outcome),
                         db_int(range->after_id), db_int(limit)));
    int64_t count = 0;

    LIST_EACH (struct db_value, row, &rows) {
        if (row[0].integer >= 0 && row[0].integer < JOB_STATE_COUNT)
            by_state[row[0].integer] += row[1].integer;
        count += row[1].integer;
        range->after_id = max_i64(range->after_id, row[2].integer);
    }
    return count == limit;
}
