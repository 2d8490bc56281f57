/* A queue's counts are kept as its jobs change, so that they are quick to read. An audit counts the
 * jobs themselves. */
#include "core/engine/counters.h"
#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"
#include "core/node/audit_run.h"

#define JOBS_A_SLICE 5000

static void check_queue(struct audit_run *audit_run, const char *queue)
{
    static const enum job_state outcomes[] = { 0, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED };
    struct txn *txn = &audit_run->txn;
    struct counts stored = counters_read(txn, JOB_COUNTS, audit_run->tenant, queue);
    int64_t counted[JOB_STATE_COUNT] = { 0 };

    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        struct queue_range range = { audit_run->tenant, queue, outcomes[i], 0 };
        bool has_more = true;

        while (has_more && audit_run_goes_on(audit_run))
            has_more = job_store_count_queue(txn, &range, JOBS_A_SLICE, counted);
    }
    for (enum job_state state = JOB_WAITING; state < JOB_STATE_COUNT; state++) {
        const char *name = arena_printf(txn->arena, "the count of %s jobs", job_state_names[state]);

        audit_run_compare(audit_run, "queue_counts", name, stored.of[state], counted[state]);
    }
    audit_run->result.queues += queue_is_builtin(queue) ? 0 : 1;
}

void jobs_audit(void *context, struct audit_run *audit_run)
{
    struct list names = list_in(audit_run->arena);

    (void)context;
    if (!audit_run_begin(audit_run, "queues"))
        return;

    struct list queues = queue_store_all(&audit_run->txn, audit_run->tenant);

    LIST_EACH (struct queue_row, queue, &queues)
        list_append(&names, arena_strdup(names.arena, queue->name));
    audit_run_end(audit_run);

    LIST_EACH (const char, name, &names) {
        if (!audit_run_begin(audit_run, arena_printf(names.arena, "queues/%s", name)))
            return;
        check_queue(audit_run, name);
        audit_run_end(audit_run);
    }
}
