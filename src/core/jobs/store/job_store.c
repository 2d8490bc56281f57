#include "core/jobs/store/job_store.h"

/* A larger payload is not in its job's row. This also bounds what a read of many jobs loads. */
#define LARGEST_SMALL_PAYLOAD 4096

static const struct db_column job_columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(tenant, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(queue, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct job, state, JOB_STATE_COUNT, COLUMN_CHANGING),
    DB_ENUM(struct job, outcome, JOB_STATE_COUNT, COLUMN_CHANGING),
    JOB_COLUMN(is_due, FIELD_BOOL, COLUMN_CHANGING),
    JOB_COLUMN(priority, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(run_at, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(clock_at, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(created_at, FIELD_INT64, COLUMN_FIXED),
    JOB_COLUMN(first_due_at, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(expires_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    JOB_COLUMN(started_at, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(attempt, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(lease_number, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct job, ended_by, JOB_ENDING_COUNT, COLUMN_CHANGING),
    JOB_COLUMN(flags, FIELD_INT, COLUMN_CHANGING),
    DB_ENUM(struct job, error_class, CLASS_COUNT, COLUMN_CHANGING),
    JOB_COLUMN(batch_id, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    DB_ENUM_AS("standing", struct job, member_status, MEMBER_STATUS_COUNT, COLUMN_CHANGING),
    JOB_COLUMN(reference, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(idempotency_key, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(provider, FIELD_TEXT, COLUMN_CHANGING),
    JOB_COLUMN(retry, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("ticket", struct job, beanstalk_meta, FIELD_TEXT, COLUMN_CHANGING),
    JOB_COLUMN(error, FIELD_TEXT, COLUMN_CHANGING),
    JOB_COLUMN(attempts, FIELD_TEXT, COLUMN_CHANGING),
    JOB_COLUMN(actions, FIELD_TEXT, COLUMN_CHANGING),
    JOB_COLUMN(name, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("group_name", struct job, group, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("unique_value", struct job, unique, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(step, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(tags, FIELD_TEXT, COLUMN_FIXED),
    JOB_COLUMN(scheduled_for, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    JOB_COLUMN(blocked_by, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    JOB_COLUMN(inputs_size, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    JOB_COLUMN(worker_id, FIELD_INT64, COLUMN_CHANGING),
    JOB_COLUMN(payload_size, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN_AS("payload", struct job, small_payload, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_column payload_columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(payload, FIELD_BYTES, COLUMN_FIXED),
};

static const struct db_column small_payload_columns[] = {
    JOB_COLUMN(id, FIELD_INT64, COLUMN_KEY),
    JOB_COLUMN(payload_size, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN_AS("payload", struct job, small_payload, FIELD_BYTES, COLUMN_CHANGING),
};

static const struct db_table jobs_table = DB_TABLE("bida_jobs", struct job, job_columns);
static const struct db_table payloads_table =
    DB_TABLE("bida_payloads", struct job, payload_columns);
static const struct db_table small_payloads_table =
    DB_TABLE("bida_jobs", struct job, small_payload_columns);

static struct list unpack(struct list jobs)
{
    LIST_EACH (struct job, job, &jobs) {
        job->payload = job->small_payload;
        job->token = job->lease_number == 0 ? 0 : job->id + job->lease_number;
        job->finished_at = job_state_is_final(job->state) ? job->clock_at % KEPT_CLOCK_SHIFT : 0;
        job->wake_at = job_state_is_final(job->state) ? 0 : job->clock_at;
        job->original = memcpy(arena_alloc(jobs.arena, sizeof *job), job, sizeof *job);
    }
    return jobs;
}

static void pack(const struct list *jobs)
{
    LIST_EACH (struct job, job, jobs) {
        job->outcome = job_outcome_of(job->state);
        job->lease_number = job->token == 0 ? 0 : job->token - job->id;
        job->clock_at = job_state_is_final(job->state) ? job->finished_at : job->wake_at;
        job->clock_at += job_is_kept_for_batch(job) ? KEPT_CLOCK_SHIFT : 0;
    }
}

struct list job_store_select(struct txn *txn, const char *clauses, struct db_args args)
{
    return unpack(db_select(txn->db, txn->arena, &jobs_table, clauses, args));
}

struct list job_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking)
{
    return unpack(db_fetch(txn->db, txn->arena, &jobs_table, ids, locking));
}

struct map job_store_by_id(struct txn *txn, struct db_args ids, enum db_locking locking)
{
    struct list jobs = job_store_fetch(txn, ids, locking);

    return map_by_id(&jobs);
}

struct list job_store_lock_at_once(struct txn *txn, struct db_args ids)
{
    struct list locked = job_store_fetch(txn, ids, DB_LOCK_FREE);

    if (locked.count < ids.count && job_store_fetch(txn, ids, DB_NO_LOCK).count > locked.count)
        db_fail(txn->db, RC_CONTENDED, "a related job is being changed by another connection");
    return locked;
}

struct job *job_store_find(struct txn *txn, const char *tenant, int64_t id, enum db_locking locking)
{
    struct job *job = list_first(job_store_fetch(txn, DB_ARGS(db_int(id)), locking));

    return job != NULL && strcmp(job->tenant, tenant) == 0 ? job : NULL;
}

void job_store_load_payloads(struct txn *txn, const struct list *jobs)
{
    struct db_args ids = db_args_in(txn->arena, jobs->count);
    struct map lacking = map_in(txn->arena);

    LIST_EACH (struct job, job, jobs) {
        if (job->payload.data == NULL) {
            db_args_add(&ids, db_int(job->id));
            map_put_id(&lacking, job->id, job);
        }
    }

    struct list loaded = db_fetch(txn->db, txn->arena, &payloads_table, ids, DB_NO_LOCK);

    LIST_EACH (struct job, row, &loaded) {
        struct job *job = map_get_id(&lacking, row->id);

        job->payload = row->payload;
    }
}

/* Sets each job's small_payload, and returns the jobs that have a large payload. */
static struct list split_payloads(struct txn *txn, const struct list *jobs)
{
    struct list large = list_in(txn->arena);

    LIST_EACH (struct job, job, jobs) {
        bool is_large = job->payload_size > LARGEST_SMALL_PAYLOAD;

        job->small_payload = is_large ? NO_SLICE : job->payload;
        if (is_large)
            list_append(&large, job);
    }
    return large;
}

void job_store_replace_payload(struct txn *txn, struct job *job, struct slice payload)
{
    struct list only = list_of(txn->arena, job);
    struct list old = split_payloads(txn, &only);

    db_write(txn->db, &payloads_table, DB_DELETE, &old);
    job->payload = payload;
    job->flags &= ~JOB_IS_OPAQUE;
    job->payload_size = (int64_t)payload.size;

    struct list large = split_payloads(txn, &only);

    db_write(txn->db, &payloads_table, DB_INSERT, &large);
    db_write(txn->db, &small_payloads_table, DB_UPDATE, &only);
}

void job_store_insert(struct txn *txn, const struct list *jobs)
{
    struct list large = split_payloads(txn, jobs);

    pack(jobs);
    db_write(txn->db, &payloads_table, DB_INSERT, &large);
    db_write(txn->db, &jobs_table, DB_INSERT, jobs);
    job_store_write_tags(txn, DB_INSERT, jobs);
}

void job_store_update(struct txn *txn, const struct list *jobs)
{
    struct list originals = list_in(txn->arena);

    LIST_EACH (struct job, job, jobs)
        list_append(&originals, job->original);
    pack(jobs);
    db_update_changes(txn->db, &jobs_table, jobs, &originals);
    job_store_add_results(txn, jobs);
}

void job_store_delete(struct txn *txn, const struct list *jobs)
{
    struct list large = split_payloads(txn, jobs);

    db_write(txn->db, &payloads_table, DB_DELETE, &large);
    db_write(txn->db, &jobs_table, DB_DELETE, jobs);
    job_store_delete_results(txn, jobs);
    job_store_write_tags(txn, DB_DELETE, jobs);
}
