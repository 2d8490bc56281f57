#include "core/jobs/waitlist.h"

#include "base/hash.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"

#define IN_ORDER "FROM bida_blocked " BLOCKED_IN_ORDER

struct entry {
    int64_t id; /* the job's */
    int64_t waitlist_id;
    int64_t priority;
    int64_t run_at;
    bool is_untried;
};

static const struct db_column list_columns[] = {
    DB_COLUMN(struct waitlist, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct waitlist, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct waitlist, queue, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("look_at", struct waitlist, check_at, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_column entry_columns[] = {
    DB_COLUMN(struct entry, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct entry, waitlist_id, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct entry, priority, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct entry, run_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct entry, is_untried, FIELD_BOOL, COLUMN_CHANGING),
};

static const struct db_table lists = DB_TABLE("bida_waitlists", struct waitlist, list_columns);
static const struct db_table entries = DB_TABLE("bida_blocked", struct entry, entry_columns);

int64_t waitlist_id(const char *tenant, const char *queue, const char *key)
{
    uint64_t hash = hash_bytes(hash_bytes(0, slice_of(tenant)), slice_of(queue));

    /* The id is positive, and never 0. */
    return (int64_t)(hash_bytes(hash, slice_of(key)) >> 1 | 1);
}

struct list waitlists_of(struct txn *txn, const char *tenant, const char *queue, size_t limit)
{
    return db_select(txn->db, txn->arena, &lists,
                     WAITLISTS_BY_QUEUE "WHERE tenant = ? AND queue = ? ORDER BY look_at LIMIT ?",
                     DB_ARGS(db_text(tenant), db_text(queue), db_int((int64_t)limit)));
}

void waitlists_write(struct txn *txn, enum db_write how, const struct list *waitlists)
{
    db_write(txn->db, &lists, how, waitlists);
}

void waitlist_wake(struct txn *txn, int64_t id)
{
    db_exec(txn->db, "UPDATE bida_waitlists SET look_at = 0 WHERE id = ?", DB_ARGS(db_int(id)));
}

static bool is_waitlisted(const struct job *job)
{
    return job != NULL && (job->flags & JOB_IS_WAITLISTED) != 0;
}

/* A job may have left the list since its id was read. */
static struct list lock_jobs(struct txn *txn, int64_t id, struct db_args job_ids)
{
    struct list found = job_store_fetch(txn, job_ids, DB_LOCK_FREE);
    struct list blocked = list_in(txn->arena);

    LIST_EACH (struct job, job, &found) {
        if (!is_waitlisted(job))
            continue;
        job->waitlist_id = id;
        ((struct job *)job->original)->waitlist_id = id;
        list_append(&blocked, job);
    }
    return blocked;
}

struct list waitlist_first_jobs(struct txn *txn, int64_t id, size_t limit, size_t *count)
{
    const char *sql =
        "SELECT id " IN_ORDER "WHERE waitlist_id = ? ORDER BY priority, run_at, {last_id} LIMIT ?";
    struct db_args job_ids =
        db_query_ids(txn->db, txn->arena, sql, DB_ARGS(db_int(id), db_int((int64_t)limit)));

    *count = job_ids.count;
    return lock_jobs(txn, id, job_ids);
}

struct job *waitlist_lock_newest_untried(struct txn *txn, int64_t id)
{
    const char *first_sql = "SELECT priority " IN_ORDER
                            "WHERE waitlist_id = ? AND is_untried = 1 ORDER BY priority LIMIT 1";
    const char *last_sql = "SELECT id " IN_ORDER "WHERE waitlist_id = ? AND priority = ?"
                           " AND is_untried = 1 ORDER BY run_at DESC, {last_id} DESC LIMIT 1";
    int64_t priority = db_query_int(txn->db, first_sql, DB_ARGS(db_int(id)));
    int64_t job_id = db_query_int(txn->db, last_sql, DB_ARGS(db_int(id), db_int(priority)));

    return job_id == 0 ? NULL : list_first(lock_jobs(txn, id, DB_ARGS(db_int(job_id))));
}

static struct entry *entry_of(struct txn *txn, const struct job *job)
{
    struct entry *entry = arena_alloc(txn->arena, sizeof *entry);

    *entry = (struct entry){ job->id, job->waitlist_id, job->priority, job->run_at,
                             job_is_untried(job) };
    return entry;
}

void waitlists_note_saved(struct txn *txn, const struct list *saved)
{
    struct list joined = list_in(txn->arena);
    struct list left = list_in(txn->arena);

    LIST_EACH (struct job, job, saved) {
        bool was_waitlisted = is_waitlisted(job->original);

        if (was_waitlisted && !is_waitlisted(job))
            list_append(&left, entry_of(txn, job));
        else if (is_waitlisted(job) &&
                 (!was_waitlisted || job->waitlist_id != job->original->waitlist_id))
            list_append(&joined, entry_of(txn, job));
    }
    db_write(txn->db, &entries, DB_DELETE, &left);
    db_write(txn->db, &entries, DB_INSERT_OR_SET, &joined);
}

void waitlists_forget(struct txn *txn, const struct list *deleted)
{
    struct list left = list_in(txn->arena);

    LIST_EACH (struct job, job, deleted) {
        if (is_waitlisted(job))
            list_append(&left, entry_of(txn, job));
    }
    db_write(txn->db, &entries, DB_DELETE, &left);
}

static void release(struct jobs *jobs, struct txn *txn, const struct waitlist *waitlist,
                    size_t limit)
{
    struct list only = list_of(txn->arena, waitlist);
    size_t count;
    struct list released = waitlist_first_jobs(txn, waitlist->id, limit, &count);

    LIST_EACH (struct job, job, &released)
        job_kick(job, moment_of(txn));
    jobs_save(jobs, txn, &released);
    if (count == 0)
        waitlists_write(txn, DB_DELETE, &only);
}

bool waitlists_release_orphans(struct jobs *jobs, struct txn *txn, size_t limit)
{
    struct list queues = db_query(txn->db, txn->arena,
                                  "SELECT DISTINCT tenant, queue FROM bida_waitlists", DB_NO_ARGS);

    LIST_EACH (struct db_value, row, &queues) {
        const char *tenant = row[0].bytes.data;
        const char *queue = row[1].bytes.data;

        if (jobs_queue(jobs, tenant, queue)->handler != NULL)
            continue;

        queue_store_find(txn, tenant, queue, DB_LOCK); /* another node may still push it */

        const struct waitlist *orphan = list_first(waitlists_of(txn, tenant, queue, 1));

        if (orphan != NULL)
            release(jobs, txn, orphan, limit);
        return true;
    }
    return false;
}
