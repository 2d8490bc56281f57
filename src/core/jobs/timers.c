#include "base/clock.h"
#include "core/jobs/dated_jobs.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"

/* A million jobs may come due in the same second, so requests must run between slices. */
#define SLICE 1000

/* Sleep is timed by the steady clock, so this bounds the delay when the date is set forward. */
#define LONGEST_SLEEP_MS (10 * SECOND_MS)

/* The wait when due jobs are locked, most likely by another node's timers. */
#define LOCKED_PAUSE_MS 20

#define RECOVERY_GRACE_MS SECOND_MS

void timers_wake_by(struct txn *txn, int64_t at_ms)
{
    txn_signal(txn, store_clock_wait_key(), max_i64(0, at_ms - txn->now_ms));
}

/* Jobs join their groups in the order of their times and ids. The index does not sort ties on each
 * store, and another node may have locked an earlier job, so these are read again, and only the
 * jobs before the first locked one are returned. */
static struct list lock_grouped_in_order(struct txn *txn, int64_t until_ms)
{
    struct db_args ids = job_store_grouped_by_clock(txn, until_ms, SLICE);
    struct map locked = job_store_by_id(txn, ids, DB_LOCK_FREE);
    struct list in_order = list_in(txn->arena);

    for (size_t i = 0; i < ids.count; i++) {
        struct job *job = map_get_id(&locked, ids.values[i].integer);

        if (job == NULL)
            break;
        if (job->state == JOB_WAITING && job->wake_at != 0 && job->wake_at <= until_ms)
            list_append(&in_order, job);
    }
    return in_order;
}

static struct list lock_waking(struct txn *txn, enum job_state state)
{
    struct list found = job_store_by_clock(txn, state, txn->now_ms, SLICE);
    struct list waking = list_in(txn->arena);
    int64_t last_grouped_at = 0;

    LIST_EACH (struct job, job, &found) {
        if (job->group != NULL && state == JOB_WAITING)
            last_grouped_at = job->wake_at;
        else
            list_append(&waking, job);
    }
    if (last_grouped_at == 0)
        return waking;

    struct list grouped = lock_grouped_in_order(txn, last_grouped_at);

    LIST_EACH (struct job, job, &grouped)
        list_append(&waking, job);
    return waking;
}

/* Returns how long the jobs in this state can be left alone. */
static int64_t wake_jobs(struct jobs *jobs, struct txn *txn, enum job_state state)
{
    int64_t sleep_ms = job_store_next_wake(txn, state) - txn->now_ms;

    /* Usually no job is due. A locking query would make InnoDB try to lock each running job. */
    if (sleep_ms > 0)
        return sleep_ms;

    struct list waking = lock_waking(txn, state);

    LIST_EACH (struct job, job, &waking) {
        struct retry_policy policy = jobs_policy(jobs, txn, job);

        /* The store may have failed to take the job's report. Ending the lease now would repeat
         * work that has been done. */
        if (state == JOB_RUNNING && txn->is_recovering)
            job_extend(job, moment_of(txn), RECOVERY_GRACE_MS);
        else
            job_wake(job, moment_of(txn), &policy);
    }
    jobs_save(jobs, txn, &waking);

    if (waking.count >= SLICE)
        return 0;

    sleep_ms = job_store_next_wake(txn, state) - txn->now_ms;
    return sleep_ms > 0 ? sleep_ms : LOCKED_PAUSE_MS;
}

/* Returns how long the dated jobs can be left alone. */
static int64_t follow_date(struct jobs *jobs, struct txn *txn)
{
    if (!jobs->is_following_date && !store_clock_needs_check(&jobs->clock, txn))
        return UNLIMITED;

    store_clock_check(&jobs->clock, txn);
    jobs->is_following_date = dated_jobs_follow(jobs, txn);
    return jobs->is_following_date ? 0 : UNLIMITED;
}

static void run_timers(struct txn *txn, struct op *op)
{
    if (txn->is_stopping)
        return;

    struct jobs *jobs = op->context;
    int64_t sleep_ms = min_i64(follow_date(jobs, txn), LONGEST_SLEEP_MS);

    sleep_ms = min_i64(sleep_ms, wake_jobs(jobs, txn, JOB_RUNNING));

    /* A job must not wake for a date that is no longer due. */
    if (!jobs->is_following_date)
        sleep_ms = min_i64(sleep_ms, wake_jobs(jobs, txn, JOB_WAITING));
    txn_wait(op, store_clock_wait_key(), sleep_ms);
}

void timers_start(struct jobs *jobs)
{
    static const struct op_kind kind = { .stage = STAGE_TIMERS, .run = run_timers };

    /* The date may have stepped while the server was down. */
    jobs->is_following_date = true;
    jobs->timers = (struct op){
        .kind = &kind, .context = jobs, .urgency = URGENCY_VITAL, .retries_on_failure = true
    };
    engine_submit(jobs->engine, &jobs->timers);
}
