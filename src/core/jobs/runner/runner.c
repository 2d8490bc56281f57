#include "core/jobs/runner/runner.h"

#include "core/jobs/runner/step.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/waitlist.h"

static void run_lane(struct txn *txn, struct op *op)
{
    struct lane *lane = INPUT_OF(lane, op);

    if (txn->is_stopping || lane->jobs->is_winding_down || lane->is_retired)
        return;
    txn_wait(op, queue_topic(lane->tenant, lane->queue->name), turn_run(lane, txn));
}

struct lane *lane_new(struct jobs *jobs, const char *tenant, const struct queue *queue)
{
    static const struct op_kind kind = { .stage = STAGE_LEASE, .run = run_lane };
    struct lane *lane = arena_alloc(jobs->arena, sizeof *lane);

    *lane = (struct lane){
        .jobs = jobs,
        .tenant = tenant,
        .queue = queue,
        .read_limit = TURN_MOST_JOBS,
        .list_read_limit = TURN_FEWEST_JOBS,
        .in_flight = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .op = { .kind = &kind,
                .context = jobs,
                OP_INPUT(lane, lane),
                .urgency = URGENCY_VITAL,
                .is_persistent = true },
    };
    pthread_mutex_init(&lane->in_flight_lock, NULL);
    return lane;
}

void lane_start(struct lane *lane)
{
    engine_submit(lane->jobs->engine, &lane->op);
}

void lane_fini(struct lane *lane)
{
    g_hash_table_destroy(lane->in_flight);
    pthread_mutex_destroy(&lane->in_flight_lock);
}

void lane_recover(struct lane *lane, struct txn *txn)
{
    /* On a shared store they may be another node's, so they are left until their leases end. */
    if (db_is_shared(txn->db))
        return;

    struct list orphans = job_store_running(txn, lane->tenant, lane->queue->name);

    LIST_EACH (struct job, job, &orphans) {
        struct retry_policy policy = jobs_policy(lane->jobs, txn, job);

        job_abandon(job, moment_of(txn), "the server stopped in the middle of the attempt",
                    &policy);
    }
    jobs_save(lane->jobs, txn, &orphans);
}

int64_t lane_in_flight(struct lane *lane, const struct destination *destination)
{
    if (destination->name == NULL)
        return 0;

    pthread_mutex_lock(&lane->in_flight_lock);
    const int64_t *stored = g_hash_table_lookup(lane->in_flight, destination->name);
    int64_t count = stored == NULL ? 0 : *stored;
    pthread_mutex_unlock(&lane->in_flight_lock);
    return count;
}

void lane_count_in_flight(struct lane *lane, const struct destination *destination, int change)
{
    pthread_mutex_lock(&lane->in_flight_lock);
    int64_t *count = g_hash_table_lookup(lane->in_flight, destination->name);

    if (count == NULL) {
        count = g_new0(int64_t, 1);
        g_hash_table_insert(lane->in_flight, g_strdup(destination->name), count);
    }
    *count += change;
    if (*count == 0)
        g_hash_table_remove(lane->in_flight, destination->name);
    pthread_mutex_unlock(&lane->in_flight_lock);
}

bool lane_job_waits_for(const struct lane *lane, const struct job *job, const char *key)
{
    return job->waitlist_id == waitlist_id(lane->tenant, lane->queue->name, key);
}
