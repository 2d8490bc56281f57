/* A queue's counts are kept as its jobs change, so that they are quick to read. An audit counts the
 * jobs themselves, and checks that something will wake each job that is blocked. */
#include "core/engine/counters.h"
#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"
#include "core/jobs/store/sequence_store.h"
#include "core/node/audit_run.h"

#define JOBS_PER_SLICE 5000
#define BLOCKED_PER_SLICE 500

/* A job in a sequence is woken by the end of the one before it. That one must still be there, and
 * must point back at it. */
static void check_predecessors(struct audit_run *run, const struct list *blocked, enum blocker kind)
{
    struct txn *txn = &run->txn;
    struct db_args entry_ids = db_args_in(txn->arena, blocked->count);
    struct db_args job_ids = db_args_in(txn->arena, blocked->count);

    LIST_EACH (struct job, job, blocked)
        db_args_add(&entry_ids, db_int(sequence_entry_id(job->id, kind)));

    struct list own = sequence_store_entries(txn, entry_ids);

    entry_ids.count = 0;
    LIST_EACH (struct sequence_entry, entry, &own) {
        db_args_add(&entry_ids, db_int(entry->previous_id));
        db_args_add(&job_ids, db_int(sequence_job_id(entry->previous_id)));
    }
    db_ids_make_distinct(&job_ids);

    struct list previous = sequence_store_entries(txn, entry_ids);
    struct map previous_jobs = job_store_by_id(txn, job_ids, DB_NO_LOCK);
    struct map wakers = map_in(txn->arena);

    LIST_EACH (struct sequence_entry, entry, &previous) {
        const struct job *job = map_get_id(&previous_jobs, sequence_job_id(entry->id));

        if (job != NULL && (job->flags & JOB_IS_IN_SEQUENCE) != 0 && job->state != JOB_SUCCEEDED &&
            job->state != JOB_CANCELLED)
            map_put_id(&wakers, sequence_job_id(entry->next_id), job);
    }
    LIST_EACH (struct job, job, blocked) {
        if ((job->blocked_by & kind) != 0 && map_get_id(&wakers, job->id) == NULL)
            audit_run_report(run, "never_woken",
                             "job %" PRId64 " is blocked, but no job will wake it", job->id);
    }
}

static void check_blocked(struct audit_run *run, const char *queue)
{
    struct arena *outer = run->txn.arena;
    int64_t after_id = 0;
    bool has_more = true;

    while (has_more && audit_run_may_continue(run)) {
        run->txn.arena = arena_new(); /* so that a million take no more memory than a few */

        struct list blocked =
            job_store_blocked(&run->txn, run->tenant, queue, after_id, BLOCKED_PER_SLICE);

        check_predecessors(run, &blocked, BLOCKED_BY_GROUP);
        check_predecessors(run, &blocked, BLOCKED_BY_UNIQUE);
        LIST_EACH (struct job, job, &blocked)
            after_id = job->id;
        has_more = blocked.count == BLOCKED_PER_SLICE;
        arena_free(run->txn.arena);
        run->txn.arena = outer;
    }
}

static void check_queue(struct audit_run *run, const char *queue)
{
    static const enum job_state outcomes[] = { 0, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED };
    struct txn *txn = &run->txn;
    struct counts stored = counters_read(txn, JOB_COUNTS, run->tenant, queue);
    int64_t counted[JOB_STATE_COUNT] = { 0 };

    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        struct queue_range range = { run->tenant, queue, outcomes[i], 0 };
        bool has_more = true;

        while (has_more && audit_run_may_continue(run))
            has_more = job_store_count_queue(txn, &range, JOBS_PER_SLICE, counted);
    }
    for (enum job_state state = JOB_WAITING; state < JOB_STATE_COUNT; state++) {
        const char *name = arena_printf(txn->arena, "the count of %s jobs", job_state_names[state]);

        audit_run_compare(run, "queue_counts", name, stored.of[state], counted[state]);
    }
    if (stored.of[COUNT_OF_BLOCKED] > 0)
        check_blocked(run, queue);
    run->result.queues += queue_is_builtin(queue) ? 0 : 1;
}

void jobs_audit(void *context, struct audit_run *run)
{
    struct list names = list_in(run->arena);

    (void)context;
    if (!audit_run_begin(run, "queues"))
        return;

    struct list queues = queue_store_all(&run->txn, run->tenant);

    LIST_EACH (struct queue_row, queue, &queues)
        list_append(&names, arena_strdup(names.arena, queue->name));
    audit_run_end(run);

    LIST_EACH (const char, name, &names) {
        if (!audit_run_begin(run, arena_printf(names.arena, "queues/%s", name)))
            return;
        check_queue(run, name);
        audit_run_end(run);
    }
}
