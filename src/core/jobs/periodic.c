#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    const struct periodic_job *periodic = context;
    int64_t pause_ms = periodic->run(periodic->context, txn);

    (void)runner;
    LIST_EACH (struct job, job, started)
        job_snooze(job, moment_of(txn), pause_ms);
}

void periodic_add(struct jobs *jobs, struct periodic_job periodic)
{
    static const struct job_handler handler = { .noun = "periodic job", .start = start };
    struct periodic_job *kept = arena_alloc(jobs->arena, sizeof *kept);
    struct queue *queue = arena_alloc(jobs->arena, sizeof *queue);

    LIST_EACH (struct periodic_job, other, &jobs->periodic_jobs)
        REQUIRE(other->id != periodic.id && strcmp(other->queue, periodic.queue) != 0);
    *kept = periodic;
    *queue = (struct queue){
        .tenant = SYSTEM_TENANT,
        .name = periodic.queue,
        .retry = retry_default,
        .handler = &handler,
        .handler_context = kept,
    };
    list_append(&jobs->periodic_jobs, kept);
    jobs_add_builtin(jobs, queue);
}

void periodic_schedule(struct jobs *jobs, struct txn *txn)
{
    LIST_EACH (struct periodic_job, periodic, &jobs->periodic_jobs) {
        struct job job = {
            .id = periodic->id,
            .tenant = SYSTEM_TENANT,
            .queue = periodic->queue,
            .payload = slice_of(""),
            .original = job_store_find(txn, SYSTEM_TENANT, periodic->id, DB_LOCK),
        };

        job_admit(&job, moment_of(txn), txn->now_ms, 0);
        jobs_save_one(jobs, txn, &job);
    }
}
