#include "core/jobs/rules/fallback.h"

bool job_may_fall_back(const struct job *job, struct moment at)
{
    return (job->flags & JOB_HAS_FALLBACK) != 0 &&
           (job->flags & (JOB_IS_WITHDRAWN | JOB_IS_SKIPPED | JOB_STOPPED_BY_RESTORE)) == 0 &&
           !job_is_too_late(job, at.now_ms);
}

static bool has_just_been_given_up(const struct job *job)
{
    bool may_be_done = job->error_class == CLASS_UNKNOWN && (job->flags & JOB_IS_AT_MOST_ONCE) != 0;

    if (job->original != NULL && job->original->state == job->state)
        return false;
    if (job->state == JOB_FAILED)
        return !may_be_done && !job->is_unwelcome;

    /* A job expires early if its next attempt would be too late. Another may still be in time. */
    return job->state == JOB_CANCELLED && job->ended_by == ENDED_BY_DEADLINE;
}

void job_check_fallback(struct job *job, struct moment at)
{
    if (!job_may_fall_back(job, at))
        return;

    if (job->state == JOB_WAITING && (job->flags & JOB_IS_OVERDUE) != 0) {
        job_cancel(job, at, "fallback", "it was not sent within fallback_after");
        job_fall_back(job);
    } else if (has_just_been_given_up(job)) {
        job_fall_back(job);
    }
}

void job_fall_back(struct job *job)
{
    REQUIRE(job_state_is_final(job->state));
    job->flags &= ~(JOB_HAS_FALLBACK | JOB_IS_OVERDUE);
    job->flags |= JOB_HAS_FALLEN_BACK | JOB_IS_WITHDRAWN;

    /* It is no dead letter, as nobody has to act on it. */
    if (job->state == JOB_FAILED)
        job->flags |= JOB_FAILED_BY_POLICY;
}
