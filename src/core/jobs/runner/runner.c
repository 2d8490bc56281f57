#include "core/jobs/runner/runner.h"

#include "core/jobs/runner/internal.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/waitlist.h"

static void run_runner(struct txn *txn, struct op *op)
{
    struct runner *runner = INPUT_OF(runner, op);

    if (txn->is_stopping || runner->jobs->is_winding_down || runner->is_retired)
        return;
    txn_wait(op, queue_wait_key(runner->tenant, runner->queue->name), step_run(runner, txn));
}

struct runner *runner_new(struct jobs *jobs, const char *tenant, const struct queue *queue)
{
    static const struct op_kind kind = { .stage = STAGE_LEASE, .run = run_runner };
    struct runner *runner = arena_alloc(jobs->arena, sizeof *runner);

    *runner = (struct runner){
        .jobs = jobs,
        .tenant = tenant,
        .queue = queue,
        .read_limit = STEP_MOST_JOBS,
        .list_read_limit = STEP_FEWEST_JOBS,
        .in_flight = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .op = { .kind = &kind,
                .context = jobs,
                OP_INPUT(runner, runner),
                .urgency = URGENCY_VITAL,
                .is_persistent = true },
    };
    pthread_mutex_init(&runner->in_flight_lock, NULL);
    return runner;
}

void runner_start(struct runner *runner)
{
    engine_submit(runner->jobs->engine, &runner->op);
}

void runner_fini(struct runner *runner)
{
    g_hash_table_destroy(runner->in_flight);
    pthread_mutex_destroy(&runner->in_flight_lock);
}

void runner_recover(struct runner *runner, struct txn *txn)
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
