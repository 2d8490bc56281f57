#include "core/jobs/runner/runner.h"

#include "core/jobs/maintenance.h"
#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"
#include "core/jobs/waitlist.h"

static void run_runner(struct txn *txn, struct op *op)
{
    struct runner *runner = INPUT_OF(runner, op);

    if (txn->is_stopping || runner->jobs->is_winding_down || runner->is_retired)
        return;
    txn_wait(op, queue_wait_key(runner->tenant, runner->queue->name), step_run(runner, txn));
}

static void add_runner(struct jobs *jobs, const char *tenant, const struct queue *queue)
{
    static const struct op_kind kind = { .stage = STAGE_LEASE, .run = run_runner };

    LIST_EACH (struct runner, other, &jobs->runners) {
        if (other->queue == queue && strcmp(other->tenant, tenant) == 0)
            return;
    }

    struct runner *runner = arena_alloc(jobs->arena, sizeof *runner);

    *runner = (struct runner){
        .jobs = jobs,
        .tenant = tenant,
        .queue = queue,
        .read_limit = STEP_MAX_JOBS,
        .list_read_limit = STEP_MIN_JOBS,
        .in_flight = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .op = { .kind = &kind,
                .context = jobs,
                OP_INPUT(runner, runner),
                .urgency = URGENCY_VITAL,
                .retries_on_failure = true },
    };
    pthread_mutex_init(&runner->in_flight_lock, NULL);
    list_append(&jobs->runners, runner);
}

void runner_fini(struct runner *runner)
{
    g_hash_table_destroy(runner->in_flight);
    pthread_mutex_destroy(&runner->in_flight_lock);
}

/* Ends, as unknown, the attempts that the server was making when it last stopped. */
static void runner_recover(struct runner *runner, struct txn *txn)
{
    /* On a shared store they may be another node's, so they are left until their leases end. */
    if (db_is_shared(txn->db))
        return;

    struct list orphans = job_store_running(txn, runner->tenant, runner->queue->name);

    LIST_EACH (struct job, job, &orphans) {
        struct retry_policy policy = jobs_policy(runner->jobs, txn, job);

        job_abandon(job, moment_of(txn), "the server stopped in the middle of the attempt",
                    &policy);
    }
    jobs_save(runner->jobs, txn, &orphans);
}

int64_t runner_in_flight(struct runner *runner, const struct destination *destination)
{
    if (destination->name == NULL)
        return 0;

    pthread_mutex_lock(&runner->in_flight_lock);
    const int64_t *stored = g_hash_table_lookup(runner->in_flight, destination->name);
    int64_t count = stored == NULL ? 0 : *stored;
    pthread_mutex_unlock(&runner->in_flight_lock);
    return count;
}

void runner_count_in_flight(struct runner *runner, const struct destination *destination,
                            int change)
{
    pthread_mutex_lock(&runner->in_flight_lock);
    int64_t *count = g_hash_table_lookup(runner->in_flight, destination->name);

    if (count == NULL) {
        count = g_new0(int64_t, 1);
        g_hash_table_insert(runner->in_flight, g_strdup(destination->name), count);
    }
    *count += change;
    if (*count == 0)
        g_hash_table_remove(runner->in_flight, destination->name);
    pthread_mutex_unlock(&runner->in_flight_lock);
}

bool runner_job_waits_for(const struct runner *runner, const struct job *job, const char *key)
{
    return job->waitlist_id == waitlist_id(runner->tenant, runner->queue->name, key);
}

/* A copy, as other threads may be reading the list. */
static struct list *builtins_without(const struct jobs *jobs, const struct queue *left_out)
{
    struct list *queues = arena_alloc(jobs->arena, sizeof *queues);

    *queues = list_in(jobs->arena);
    LIST_EACH (struct queue, queue, jobs->builtin_queues) {
        if (queue != left_out)
            list_append(queues, queue);
    }
    return queues;
}

void jobs_add_builtin(struct jobs *jobs, const struct queue *queue)
{
    struct list *queues = builtins_without(jobs, NULL);

    REQUIRE(queue_is_builtin(queue->name) && queue->handler != NULL);
    list_append(queues, queue);
    jobs->builtin_queues = queues;
}

void jobs_retire_builtin(struct jobs *jobs, const struct queue *queue)
{
    jobs->builtin_queues = builtins_without(jobs, queue);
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

static void run_first_clock_check(struct txn *txn, struct op *op)
{
    store_clock_check(&AS_FEATURE(jobs, op->context)->clock, txn);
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
    sequences_end_holds(jobs, txn);
}

/* Adds the runners that do not exist yet. */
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

    /* A runner may be retired, or be waiting for a provider that has just been added. */
    LIST_EACH (struct runner, runner, &jobs->runners)
        engine_wake(jobs->engine, &runner->op);

    add_runners(jobs, tenants);
    for (size_t i = count_before; i < jobs->runners.count; i++) {
        struct runner *runner = list_at(&jobs->runners, i);

        engine_submit(jobs->engine, &runner->op);
    }
}

static enum rc prepare_store(struct jobs *jobs, void (*run)(struct txn *txn, struct op *op),
                             struct err *err)
{
    struct op op = { .kind = OP_WRITE(run), .context = jobs };

    if (engine_call(jobs->engine, &op) == RC_OK)
        return RC_OK;
    *err = op.err;
    return err_wrap(err, "cannot prepare the store");
}

enum rc jobs_check_clock(struct jobs *jobs, struct err *err)
{
    jobs->clock.boot_id = clock_boot_id();
    return prepare_store(jobs, run_first_clock_check, err);
}

enum rc jobs_start(struct jobs *jobs, const struct list *tenants, struct err *err)
{
    add_runners(jobs, tenants);
    if (prepare_store(jobs, run_startup, err) != RC_OK)
        return err->rc;

    timers_start(jobs);
    LIST_EACH (struct runner, runner, &jobs->runners)
        engine_submit(jobs->engine, &runner->op);
    return RC_OK;
}
