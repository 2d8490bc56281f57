/* The rules of job.h by which a job waits for other jobs. */
#include "core/jobs/rules/job.h"

void job_block(struct job *job, int blockers)
{
    REQUIRE(job->state == JOB_WAITING);
    job->blocked_by |= blockers;
    job->is_due = false;
    job->wake_at = 0;
}

/* The job goes to the back of its queue, so a long group cannot keep all other jobs waiting. */
void job_unblock(struct job *job, struct moment at, enum blocker blocker, int64_t run_at)
{
    job->blocked_by &= ~(int64_t)blocker;
    if (job->blocked_by == 0)
        job_reschedule(job, at, run_at);
}

void job_leave_for_timers(struct job *job, int64_t wake_at)
{
    REQUIRE(job->is_due);
    job->is_due = false;
    job->wake_at = wake_at;
}

bool job_is_unstarted(const struct job *job)
{
    return job->state == JOB_WAITING && job->token == 0;
}

void job_put_off(struct job *job, struct moment at, int64_t run_at)
{
    REQUIRE(job_is_unstarted(job) && run_at > at.now_ms);
    job->flags &= ~JOB_IS_IN_SEQUENCE;
    job->blocked_by = 0;
    job_reschedule(job, at, run_at);
}

void job_skip_step(struct job *job, struct moment at, const char *actor)
{
    job_cancel(job, at, actor, "a step that it waits for has not succeeded");
}
