/* Keeps one runner for each tenant's queue that bida itself works on. */
#include "core/jobs/maintenance.h"
#include "core/jobs/runner/runner.h"
#include "core/jobs/store/queue_store.h"

void jobs_retire_builtin(struct jobs *jobs, const struct queue *queue)
{
    jobs_remove_builtin(jobs, queue);
    LIST_EACH (struct runner, runner, &jobs->runners) {
        if (runner->queue == queue)
            runner->is_retired = true;
    }
}

void jobs_signal_runners(const struct jobs *jobs, struct txn *txn, const struct queue *queue)
{
    LIST_EACH (struct runner, runner, &jobs->runners) {
        if (runner->queue == queue)
            jobs_signal_queue(txn, runner->tenant, queue->name);
    }
}

static void run_startup(struct txn *txn, struct op *op)
{
    struct jobs *jobs = AS_FEATURE(jobs, op->context);

    LIST_EACH (struct queue, queue, &jobs->settings->queues)
        queue_store_add(txn, queue->tenant, queue->name);
    LIST_EACH (struct subscription, subscription, &jobs->settings->subscriptions)
        queue_store_add(txn, subscription->tenant, subscription->queue);

    LIST_EACH (struct runner, runner, &jobs->runners) {
        queue_store_add(txn, runner->tenant, runner->queue->name);
        runner_recover(runner, txn);
    }
    periodic_schedule(jobs, txn);
}

static void add_runner(struct jobs *jobs, const char *tenant, const struct queue *queue)
{
    LIST_EACH (struct runner, runner, &jobs->runners) {
        if (runner->queue == queue && strcmp(runner->tenant, tenant) == 0)
            return;
    }
    list_append(&jobs->runners, runner_new(jobs, tenant, queue));
}

/* Those that are missing. */
static void add_runners(struct jobs *jobs, const struct list *tenants)
{
    LIST_EACH (struct queue, queue, &jobs->settings->queues) {
        if (queue->handler != NULL)
            add_runner(jobs, queue->tenant, queue);
    }
    LIST_EACH (struct queue, queue, jobs->builtin_queues) {
        struct list owners = queue->tenant == NULL ? *tenants : list_of(jobs->arena, queue->tenant);

        LIST_EACH (const char, tenant, &owners)
            add_runner(jobs, tenant, queue);
    }
}

void jobs_renew_runners(struct jobs *jobs, const struct list *tenants)
{
    size_t count_before = jobs->runners.count;

    /* One may be retired, or be waiting for a provider that has now come. */
    LIST_EACH (struct runner, runner, &jobs->runners)
        engine_nudge(jobs->engine, &runner->op);

    add_runners(jobs, tenants);
    for (size_t i = count_before; i < jobs->runners.count; i++)
        runner_start(jobs->runners.items[i]);
}

enum rc jobs_start(struct jobs *jobs, const struct list *tenants, struct err *err)
{
    static const struct op_kind startup_kind = { .run = run_startup };
    struct op startup = { .kind = &startup_kind, .context = jobs };

    add_runners(jobs, tenants);
    if (engine_call(jobs->engine, &startup) != RC_OK) {
        *err = startup.err;
        return err_wrap(err, "cannot prepare the store");
    }

    timers_start(jobs);
    LIST_EACH (struct runner, runner, &jobs->runners)
        runner_start(runner);
    return RC_OK;
}
