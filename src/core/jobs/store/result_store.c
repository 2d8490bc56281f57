#include "core/jobs/store/job_store.h"

static const struct db_column columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(result, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_results", struct job, columns);

static bool has_result(const struct job *job)
{
    return (job->flags & JOB_HAS_RESULT) != 0;
}

struct map job_store_results_by_id(struct txn *txn, struct db_args ids)
{
    struct list rows = db_fetch(txn->db, txn->arena, &table, ids, DB_NO_LOCK);

    return map_by_id(&rows);
}

void job_store_load_results(struct txn *txn, const struct list *jobs)
{
    struct db_args ids = db_args_in(txn->arena, jobs->count);

    LIST_EACH (struct job, job, jobs) {
        if (has_result(job) && job->result.data == NULL)
            db_args_add(&ids, db_int(job->id));
    }

    struct map rows = job_store_results_by_id(txn, ids);

    LIST_EACH (struct job, job, jobs) {
        const struct job *row = map_get_id(&rows, job->id);

        if (row != NULL)
            job->result = row->result;
    }
}

void job_store_add_results(struct txn *txn, const struct list *updated)
{
    struct list added = list_in(txn->arena);

    LIST_EACH (struct job, job, updated) {
        if (has_result(job) && !has_result(job->original))
            list_append(&added, job);
    }
    db_write(txn->db, &table, DB_INSERT, &added);
}

void job_store_delete_results(struct txn *txn, const struct list *deleted)
{
    struct list gone = list_in(txn->arena);

    LIST_EACH (struct job, job, deleted) {
        if (has_result(job))
            list_append(&gone, job);
    }
    db_write(txn->db, &table, DB_DELETE, &gone);
}
