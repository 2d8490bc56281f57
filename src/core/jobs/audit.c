/* A queue's counts are kept as its jobs change, so that they are quick to read. An audit counts the
 * jobs themselves. */
#include "core/engine/counters.h"
#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"
#include "core/node/audit_run.h"

#define JOBS_PER_SLICE 5000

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
