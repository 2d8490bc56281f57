#include "core/jobs/dated_jobs.h"

#include "core/jobs/store/job_store.h"

#define SLICE 1000

#define BY_SKEW DB_BY_INDEX("bida_dated_jobs_by_skew")

struct dated_job {
    int64_t id;
    int64_t skew; /* the job's run_at is run_date less this */
    int64_t run_date;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct dated_job, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct dated_job, skew, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct dated_job, run_date, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_dated_jobs", struct dated_job, columns);

static int64_t skew_of(const struct txn *txn)
{
    return txn->date_ms - txn->now_ms;
}

void dated_jobs_add(struct txn *txn, const struct list *inserted)
{
    struct list rows = list_in(txn->arena);

    LIST_EACH (struct job, job, inserted) {
        if (job->run_date <= txn->date_ms)
            continue;

        struct dated_job *row = arena_alloc(txn->arena, sizeof *row);

        *row = (struct dated_job){ job->id, job->run_date - job->run_at, job->run_date };
        list_append(&rows, row);
    }
    db_write(txn->db, &table, DB_INSERT, &rows);
}

static struct list find_outdated(struct txn *txn)
{
    const char *below = BY_SKEW "WHERE skew < ? ORDER BY skew, run_date LIMIT ? {lock_free}";
    const char *above = BY_SKEW "WHERE skew > ? ORDER BY skew, run_date LIMIT ? {lock_free}";
    struct db_args args = DB_ARGS(db_int(skew_of(txn)), db_int(SLICE));
    struct list rows = db_select(txn->db, txn->arena, &table, below, args);

    return rows.count > 0 ? rows : db_select(txn->db, txn->arena, &table, above, args);
}

static void tell_observers(const struct jobs *jobs, struct txn *txn, const struct job *job)
{
    LIST_EACH (struct job_observer, observer, &jobs->observers) {
        if (observer->following_date != NULL)
            observer->following_date(observer->context, txn, job);
    }
}

bool dated_jobs_follow(struct jobs *jobs, struct txn *txn)
{
    struct list rows = find_outdated(txn);
    struct db_args ids = db_args_in(txn->arena, rows.count);

    LIST_EACH (struct dated_job, row, &rows)
        db_args_add(&ids, db_int(row->id));

    struct map by_id = job_store_by_id(txn, ids, DB_LOCK);
    struct list moved = list_in(txn->arena);

    LIST_EACH (struct dated_job, row, &rows) {
        struct job *job = map_get_id(&by_id, row->id);

        if (job != NULL && job_is_set_for(job, row->run_date - row->skew)) {
            job_follow_date(job, moment_of(txn), txn_time_of(txn, row->run_date));
            tell_observers(jobs, txn, job);
            list_append(&moved, job);
        }
        row->skew = skew_of(txn);
    }
    jobs_save(jobs, txn, &moved);
    db_write(txn->db, &table, DB_UPDATE, &rows);
    return rows.count > 0;
}

size_t dated_jobs_prune(struct txn *txn, size_t limit)
{
    return db_delete_selected(
        txn->db, txn->arena, &table,
        BY_SKEW "WHERE skew = ? AND run_date < ? ORDER BY run_date LIMIT ? {lock_free}",
        DB_ARGS(db_int(skew_of(txn)), db_int(txn->date_ms - MINUTE_MS), db_int((int64_t)limit)));
}
