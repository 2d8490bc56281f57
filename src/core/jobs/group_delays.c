#include "core/jobs/group_delays.h"

#include "base/hash.h"
#include "core/jobs/store/job_store.h"

/* A job that another node has left for the timers may have a time slightly ahead of ours. */
#define CLOCK_SLACK_MS 100

/* Each takes three values, and a statement may have only a few dozen. */
#define GROUPS_PER_READ 12

#define BY_GROUP DB_BY_INDEX("bida_group_delays_in_order")

struct group_delay {
    int64_t id;
    int64_t group_hash; /* a collision only sends a job through the timers */
    int64_t wake_at;
    bool is_late; /* it was due already when it was left for the timers */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct group_delay, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct group_delay, group_hash, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct group_delay, wake_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct group_delay, is_late, FIELD_BOOL, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_group_delays", struct group_delay, columns);

static int64_t group_hash_of(const struct job *job)
{
    uint64_t queue_hash = hash_bytes(hash_bytes(0, slice_of(job->tenant)), slice_of(job->queue));

    return (int64_t)(hash_bytes(queue_hash, slice_of(job->group)) >> 1);
}

static struct group_delay *row_of(const struct txn *txn, const struct job *job)
{
    struct group_delay *row = arena_alloc(txn->arena, sizeof *row);

    *row = (struct group_delay){
        .id = job->id,
        .group_hash = group_hash_of(job),
        .wake_at = job->wake_at,
        .is_late = job->run_at <= txn->now_ms,
    };
    return row;
}

static bool is_outside_its_group(const struct job *job)
{
    return job != NULL && job->group != NULL && (job->flags & JOB_IS_IN_SEQUENCE) == 0;
}

static bool has_row(const struct job *job)
{
    return is_outside_its_group(job) && job_is_delayed(job);
}

/* Returns the last overdue row of each group that has one. */
static struct list read_last_overdue(struct txn *txn, struct db_args hashes)
{
    const char *clauses = "WHERE id = (SELECT id FROM bida_group_delays " BY_GROUP
                          "WHERE group_hash = ? AND wake_at <= ? AND (wake_at <= ? OR is_late = 1)"
                          " ORDER BY wake_at DESC, {last_id} DESC LIMIT 1)";
    struct db_args args = db_args_in(txn->arena, 3 * hashes.count);

    for (size_t i = 0; i < hashes.count; i++) {
        db_args_add(&args, hashes.values[i]);
        db_args_add(&args, db_int(txn->now_ms + CLOCK_SLACK_MS));
        db_args_add(&args, db_int(txn->now_ms));
    }
    return db_select_each(txn->db, txn->arena, &table, clauses, hashes.count, args);
}

/* Maps the hash of each job's group to such a row. */
static struct map find_last_overdue(struct txn *txn, const struct list *joining)
{
    struct db_args hashes = db_args_in(txn->arena, joining->count);
    struct map by_group = map_in(txn->arena);

    LIST_EACH (struct job, job, joining)
        db_args_add(&hashes, db_int(group_hash_of(job)));
    db_ids_make_distinct(&hashes);

    for (size_t i = 0; i < hashes.count; i += GROUPS_PER_READ) {
        struct db_args some = { &hashes.values[i], min_size(hashes.count - i, GROUPS_PER_READ) };
        struct list rows = read_last_overdue(txn, some);

        LIST_EACH (struct group_delay, row, &rows)
            map_put_id(&by_group, row->group_hash, row);
    }
    return by_group;
}

static void leave_for_timers(struct txn *txn, const struct list *joining)
{
    struct map last_overdue = find_last_overdue(txn, joining);

    LIST_EACH (struct job, job, joining) {
        const struct group_delay *last = map_get_id(&last_overdue, group_hash_of(job));

        if (last == NULL)
            continue;
        if (has_row(job->original) && job->original->wake_at <= txn->now_ms) {
            job_leave_for_timers(job, job->original->wake_at);
            continue;
        }

        /* The timers take jobs with the same time in the order of their ids. */
        int64_t after_last = last->wake_at + (job->id < last->id ? 1 : 0);

        job_leave_for_timers(job, max_i64(txn->now_ms, after_last));
        map_put_id(&last_overdue, last->group_hash, row_of(txn, job));
    }
}

static void save_rows(struct txn *txn, const struct list *changed)
{
    struct list set = list_in(txn->arena);
    struct list gone = list_in(txn->arena);

    LIST_EACH (struct job, job, changed) {
        if (has_row(job))
            list_append(&set, row_of(txn, job));
        else if (has_row(job->original))
            list_append(&gone, row_of(txn, job));
    }
    db_write(txn->db, &table, DB_INSERT_OR_SET, &set);
    db_write(txn->db, &table, DB_DELETE, &gone);
}

void group_delays_note_saving(struct txn *txn, const struct list *changed)
{
    struct list grouped = list_in(txn->arena);
    struct list joining = list_in(txn->arena);

    LIST_EACH (struct job, job, changed) {
        if (job->group == NULL)
            continue;
        list_append(&grouped, job);
        if (job->is_due && !job->is_woken && is_outside_its_group(job))
            list_append(&joining, job);
    }

    /* One look at the timers' own index shows that, as is usual, nothing at all is overdue. */
    if (joining.count > 0 && job_store_next_wake(txn, JOB_WAITING) <= txn->now_ms + CLOCK_SLACK_MS)
        leave_for_timers(txn, &joining);
    save_rows(txn, &grouped);
}

void group_delays_forget(struct txn *txn, const struct list *deleted)
{
    struct list gone = list_in(txn->arena);

    LIST_EACH (struct job, job, deleted) {
        if (has_row(job))
            list_append(&gone, row_of(txn, job));
    }
    db_write(txn->db, &table, DB_DELETE, &gone);
}
