#include "base/clock.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"

/* A million jobs may come due in the same second, so requests must run between slices. */
#define SLICE 1000

/* Sleep is timed by the steady clock, so this bounds the delay when the date is set forward. */
#define LONGEST_SLEEP_MS (10 * SECOND_MS)

/* The wait when due jobs are locked, most likely by another node's timers. */
#define LOCKED_PAUSE_MS 20

#define RECOVERY_GRACE_MS SECOND_MS

static uint64_t timers_wait_key(void)
{
    return txn_wait_key("timers", "", "");
}

void timers_wake_by(struct txn *txn, int64_t at_ms)
{
    txn_signal(txn, timers_wait_key(), max_i64(0, at_ms - txn->now_ms));
}

/* Returns how long the jobs in this state can be left alone. */
static int64_t wake_jobs(struct jobs *jobs, struct txn *txn, enum job_state state)
{
    int64_t sleep_ms = job_store_next_wake(txn, state) - txn->now_ms;

    /* Usually no job is due. A locking query would make InnoDB try to lock each running job. */
    if (sleep_ms > 0)
        return sleep_ms;

    struct list waking = job_store_by_clock(txn, state, txn->now_ms, SLICE);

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

    if (waking.count == SLICE)
        return 0;

    sleep_ms = job_store_next_wake(txn, state) - txn->now_ms;
    return sleep_ms > 0 ? sleep_ms : LOCKED_PAUSE_MS;
}

static void run_timers(struct txn *txn, struct op *op)
{
    if (txn->is_stopping)
        return;

    int64_t for_leases_ms = wake_jobs(op->context, txn, JOB_RUNNING);
    int64_t for_schedules_ms = wake_jobs(op->context, txn, JOB_WAITING);

    txn_wait(op, timers_wait_key(),
             min_i64(min_i64(for_leases_ms, for_schedules_ms), LONGEST_SLEEP_MS));
}

void timers_start(struct jobs *jobs)
{
    static const struct op_kind kind = { .stage = STAGE_TIMERS, .run = run_timers };

    jobs->timers = (struct op){
        .kind = &kind, .context = jobs, .urgency = URGENCY_VITAL, .retries_on_failure = true
    };
    engine_submit(jobs->engine, &jobs->timers);
}
