#include "core/jobs/periodic.h"

#include "core/jobs/store/job_store.h"

static void start(void *context, struct lane *lane, struct txn *txn, const struct list *started)
{
    const struct chore *chore = context;
    int64_t pause_ms = chore->run(chore->context, txn);

    (void)lane;
    LIST_EACH (struct job, job, started)
        job_snooze(job, moment_of(txn), pause_ms);
}

void chores_add(struct jobs *jobs, struct chore chore)
{
    static const struct job_handler handler = { .noun = "chore", .start = start };
    struct chore *kept = arena_alloc(jobs->arena, sizeof *kept);
    struct queue *queue = arena_alloc(jobs->arena, sizeof *queue);

    LIST_EACH (struct chore, other, &jobs->chores)
        REQUIRE(other->id != chore.id);
    *kept = chore;
    *queue = (struct queue){
        .tenant = SYSTEM_TENANT,
        .name = chore.queue,
        .retry = retry_default,
        .handler = &handler,
        .handler_context = kept,
    };
    list_append(&jobs->chores, kept);
    jobs_add_builtin(jobs, queue);
}

void chores_schedule(struct jobs *jobs, struct txn *txn)
{
    LIST_EACH (struct chore, chore, &jobs->chores) {
        struct job job = {
            .id = chore->id,
            .tenant = SYSTEM_TENANT,
            .queue = chore->queue,
            .payload = slice_of(""),
            .original = job_store_find(txn, SYSTEM_TENANT, chore->id, DB_LOCK),
        };

        job_admit(&job, moment_of(txn), txn->now_ms, 0);
        jobs_save_one(jobs, txn, &job);
    }
}
