#include "core/jobs/rules/job.h"

#include "base/hash.h"
#include "base/text/text.h"
#include "core/jobs/rules/history.h"

/* A failure that costs no attempt could repeat in a tight loop for a day if it had no wait. */
#define SHORTEST_UNCOUNTED_WAIT_MS 50

/* An unreachable destination that is not yet known to be down may be back at any moment. */
#define FIRST_UNREACHABLE_WAIT_MS SECOND_MS
#define LONGEST_UNREACHABLE_WAIT_MS (20 * SECOND_MS)

/* This makes two nodes give a job different tokens, even if both start from the same token. */
#define TOKEN_SPREAD 65536

#define UNWANTED (JOB_IS_WITHDRAWN | JOB_IS_SKIPPED)

#define STATE(name) (1U << JOB_##name)

const char *const job_state_names[JOB_STATE_COUNT] = {
    [JOB_WAITING] = "waiting", [JOB_RUNNING] = "running",     [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed",   [JOB_CANCELLED] = "cancelled",
};

static const unsigned legal_moves[JOB_STATE_COUNT] = {
    [JOB_UNSTORED] = STATE(WAITING),
    [JOB_WAITING] = STATE(RUNNING) | STATE(SUCCEEDED) | STATE(FAILED) | STATE(CANCELLED),
    [JOB_RUNNING] = STATE(WAITING) | STATE(SUCCEEDED) | STATE(FAILED),
    [JOB_SUCCEEDED] = 0,
    [JOB_FAILED] = STATE(WAITING) | STATE(SUCCEEDED) | STATE(CANCELLED),
    [JOB_CANCELLED] = STATE(WAITING) | STATE(SUCCEEDED),
};

bool job_can_move(const struct job *job, enum job_state to)
{
    return (legal_moves[job->state] & 1U << to) != 0;
}

bool job_goes_before(const struct job *job, const struct job *other)
{
    if (job->priority != other->priority)
        return job->priority < other->priority;
    return job->run_at != other->run_at ? job->run_at < other->run_at : job->id < other->id;
}

/* This is the only function that changes a job's state. */
static void move(struct job *job, struct moment at, enum job_state to, enum job_ending ending)
{
    REQUIRE(job_can_move(job, to));
    job->state = to;
    job->flags &= ~(JOB_FAILED_BY_POLICY | JOB_IS_RESERVED | JOB_IS_WAITLISTED);
    job->ended_by = ending;
    job->is_due = false;
    job->wake_at = 0;
    job->finished_at = job_state_is_final(to) ? at.now_ms : 0;
}

bool job_is_too_late(const struct job *job, int64_t at_ms)
{
    return job->expires_at != 0 && at_ms >= job->expires_at && job->blocked_by == 0;
}

/* Sets a waiting job's time. If that is too late, the job expires now, so that its owner knows. */
static void schedule(struct job *job, struct moment at, int64_t run_at)
{
    if ((job->flags & UNWANTED) != 0) {
        move(job, at, JOB_CANCELLED, job->ended_by);
        return;
    }
    if (job_is_too_late(job, max_i64(run_at, at.now_ms))) {
        move(job, at, JOB_CANCELLED, ENDED_BY_DEADLINE);
        return;
    }
    job->flags &= ~JOB_IS_WAITLISTED;
    job->run_at = run_at;
    if (job->blocked_by != 0)
        return;
    job->is_due = run_at <= at.now_ms;
    job->wake_at = job->is_due ? job->expires_at : run_at;
}

static void begin_round(struct job *job, struct moment at, int64_t run_at, int64_t ttl_ms)
{
    job->attempt = 0;
    job->flags &= ~JOB_FAILED_IN_OUTAGE;
    job->first_due_at = run_at;
    job->expires_at = ttl_ms == 0 ? 0 : run_at + ttl_ms;
    schedule(job, at, run_at);
}

static int64_t ttl_of(const struct job *job)
{
    return job->expires_at == 0 ? 0 : job->expires_at - job->first_due_at;
}

void job_admit(struct job *job, struct moment at, int64_t run_at, int64_t ttl_ms)
{
    move(job, at, JOB_WAITING, ENDED_BY_NOTHING);
    job->created_at = at.now_ms;
    job->payload_size = (int64_t)job->payload.size;
    begin_round(job, at, max_i64(run_at, at.now_ms), ttl_ms);
}

void job_start(struct job *job, struct moment at, int64_t new_id, int64_t lease_ms)
{
    REQUIRE(job->is_due || (job->flags & JOB_IS_WAITLISTED) != 0);

    /* Another connection may have made it due since this one read the time. */
    at.now_ms = max_i64(at.now_ms, job->run_at);
    move(job, at, JOB_RUNNING, ENDED_BY_NOTHING);
    job->attempt++;
    job->token = max_i64(job->id + new_id, job->token + 1 + new_id % TOKEN_SPREAD);
    job->started_at = at.now_ms;
    job->worker_id = 0;
    job_extend(job, at, lease_ms);
}

void job_extend(struct job *job, struct moment at, int64_t lease_ms)
{
    REQUIRE(job->state == JOB_RUNNING);
    job->wake_at = at.now_ms + lease_ms;
}

void job_succeed(struct job *job, struct moment at)
{
    move(job, at, JOB_SUCCEEDED, ENDED_BY_ACK);
    job->error_class = CLASS_NONE;
    job->error = NULL;
    job->has_ended_attempt = true;
}

void job_snooze(struct job *job, struct moment at, int64_t delay_ms)
{
    move(job, at, JOB_WAITING, ENDED_BY_SNOOZE);
    job->attempt--;
    job->started_at = 0;
    schedule(job, at, at.now_ms + delay_ms);
}

void job_return(struct job *job, struct moment at)
{
    int64_t place = job->run_at;

    job_snooze(job, at, 0);
    job->run_at = place;
}

static bool allows_retry(const struct job *job, const struct verdict *verdict)
{
    if (verdict->is_final)
        return false;
    if (verdict->class == CLASS_UNKNOWN)
        return (job->flags & JOB_IS_AT_MOST_ONCE) == 0;
    return verdict->class == CLASS_TRANSIENT || verdict->class == CLASS_RATE_LIMITED ||
           verdict->blame == BLAME_UNCLEAR;
}

static void end_attempt(struct job *job, struct moment at, struct verdict verdict,
                        const struct retry_policy *policy, int64_t wait_ms, enum job_ending ending)
{
    const char *error = verdict.error;
    bool is_free_retry = verdict.has_fallback || verdict.is_outage;

    job->error_class = verdict.class;
    job->error = error == NULL ? NULL : text_excerpt(at.arena, slice_of(error), JOB_MAX_ERROR);
    job->has_private_error = verdict.is_error_private;
    job->is_unwelcome = verdict.is_unwelcome;
    job->attempts = history_add_attempt(at.arena, job, at.now_ms, verdict.trace);
    job->started_at = 0;
    job->has_ended_attempt = true;
    if (is_free_retry || !verdict_was_tried(&verdict))
        job->attempt--;
    if (verdict.is_outage && !verdict.has_fallback && verdict.blame == BLAME_UNCLEAR)
        job->flags |= JOB_FAILED_IN_OUTAGE;

    bool is_in_time = at.now_ms + wait_ms <= job->first_due_at + policy->within_ms;
    bool has_budget = job->attempt < policy->max_attempts && is_in_time;
    bool is_retried = is_free_retry || (allows_retry(job, &verdict) && has_budget);

    move(job, at, is_retried ? JOB_WAITING : JOB_FAILED, ending);
    if (is_retried)
        schedule(job, at, at.now_ms + wait_ms);
}

/* No attempt is spent, so the waits grow with the time that has passed instead. */
static int64_t uncounted_wait_ms(const struct job *job, struct moment at,
                                 const struct verdict *verdict, const struct retry_policy *policy,
                                 int64_t backoff_ms)
{
    int64_t longest_ms = policy->waits_ms[policy->wait_count - 1];

    if (verdict->retry_after_ms > 0)
        return verdict->retry_after_ms;
    if (verdict->blame == BLAME_UNREACHABLE || verdict->blame == BLAME_UNAVAILABLE) {
        backoff_ms = min_i64(backoff_ms, FIRST_UNREACHABLE_WAIT_MS);
        longest_ms = min_i64(longest_ms, LONGEST_UNREACHABLE_WAIT_MS);
    }
    return max_i64(backoff_ms, min_i64((at.now_ms - job->first_due_at) / 2, longest_ms));
}

static int64_t wait_after(const struct job *job, struct moment at, const struct verdict *verdict,
                          const struct retry_policy *policy)
{
    /* Jitter only has to differ between jobs, as their tokens do. */
    int64_t backoff_ms = retry_wait_ms(policy, job->attempt, hash_mix((uint64_t)job->token));

    if (verdict->has_fallback || verdict->blame == BLAME_ACCOUNT)
        return 0;
    if (verdict->is_outage || (verdict->is_wait_exact && verdict_was_tried(verdict)))
        return verdict->retry_after_ms;
    if (verdict_was_tried(verdict))
        return max_i64(backoff_ms, verdict->retry_after_ms);
    return max_i64(SHORTEST_UNCOUNTED_WAIT_MS,
                   uncounted_wait_ms(job, at, verdict, policy, backoff_ms));
}

void job_fail(struct job *job, struct moment at, struct verdict verdict,
              const struct retry_policy *policy)
{
    int64_t place = job->run_at;

    REQUIRE(verdict.class != CLASS_NONE);
    end_attempt(job, at, verdict, policy, wait_after(job, at, &verdict, policy), ENDED_BY_FAIL);

    /* After any other failure it goes to the back, in case it is the cause. */
    if (job->is_due && (verdict.has_fallback || verdict.blame == BLAME_UNREACHABLE))
        job->run_at = place;
}

void job_release(struct job *job, struct moment at, struct verdict verdict, int64_t wait_ms)
{
    static const struct retry_policy endless = { .max_attempts = UNLIMITED,
                                                 .within_ms = UNLIMITED };
    int64_t place = job->run_at;

    end_attempt(job, at, verdict, &endless, wait_ms, ENDED_BY_FAIL);
    if (job->is_due)
        job->run_at = place;
}

void job_abandon(struct job *job, struct moment at, const char *why,
                 const struct retry_policy *policy)
{
    struct verdict verdict = { .class = CLASS_UNKNOWN, .error = why };

    end_attempt(job, at, verdict, policy, 0, ENDED_BY_LOST_LEASE);
}

void job_wake(struct job *job, struct moment at, const struct retry_policy *policy)
{
    REQUIRE(job->wake_at != 0 && job->wake_at <= at.now_ms);
    job->is_woken = true;
    if (job->state == JOB_RUNNING)
        job_abandon(job, at, "the lease expired before the worker reported back", policy);
    else
        schedule(job, at, job->run_at);
}

void job_cancel(struct job *job, struct moment at, const char *actor, const char *reason)
{
    move(job, at, JOB_CANCELLED, ENDED_BY_PERSON);
    job->actions = history_add_action(at.arena, job, at.now_ms, "cancel", actor, reason);
}

/* A job that was cancelled before its time keeps that time. */
static int64_t retry_time(const struct job *job, struct moment at)
{
    return max_i64(at.now_ms, job->first_due_at);
}

static void retry(struct job *job, struct moment at, const char *actor, const char *reason,
                  int64_t ttl_ms)
{
    REQUIRE(job_state_is_final(job->state));
    move(job, at, JOB_WAITING, ENDED_BY_PERSON);
    job->actions = history_add_action(at.arena, job, at.now_ms, "retry", actor, reason);
    job->flags &= ~(UNWANTED | JOB_IS_OVERDUE | JOB_STOPPED_BY_RESTORE);
    begin_round(job, at, retry_time(job, at), ttl_ms);
}

void job_retry(struct job *job, struct moment at, const char *actor, const char *reason)
{
    retry(job, at, actor, reason, ttl_of(job));
}

void job_retry_in_bulk(struct job *job, struct moment at, const char *actor, const char *reason)
{
    REQUIRE(!job_is_too_late(job, at.now_ms));
    if (job->blocked_by != 0)
        job_retry(job, at, actor, reason); /* its deadline has not started */
    else
        retry(job, at, actor, reason,
              job->expires_at == 0 ? 0 : job->expires_at - retry_time(job, at));
}

void job_reschedule(struct job *job, struct moment at, int64_t run_at)
{
    if (job->state == JOB_WAITING)
        begin_round(job, at, max_i64(run_at, at.now_ms), ttl_of(job));
}

bool job_is_set_for(const struct job *job, int64_t run_at)
{
    bool is_delayed = job_is_delayed(job) && job->wake_at == run_at;

    return job->first_due_at == run_at && job->run_at == run_at &&
           (is_delayed || (job->state == JOB_CANCELLED && job->finished_at < run_at));
}

void job_follow_date(struct job *job, struct moment at, int64_t run_at)
{
    /* A date that a step has skipped comes due now, unless the job was overdue already. */
    int64_t shift_ms = max_i64(run_at, min_i64(at.now_ms, job->run_at)) - job->run_at;

    job->first_due_at += shift_ms;
    job->run_at += shift_ms;
    job->expires_at += job->expires_at == 0 ? 0 : shift_ms;
    if (job->state == JOB_WAITING)
        schedule(job, at, job->run_at);
}

void job_undo_start(struct job *job)
{
    const struct job *original = job->original;

    *job = *original;
    job->original = original;
}

void job_waitlist(struct job *job, int64_t waitlist_id, int64_t until_ms)
{
    REQUIRE(job->is_due || (job->flags & JOB_IS_WAITLISTED) != 0);
    job->flags |= JOB_IS_WAITLISTED;
    job->is_due = false;
    job->waitlist_id = waitlist_id;
    job->wake_at = job->expires_at == 0 ? until_ms : min_i64(until_ms, job->expires_at);
}

bool job_is_untried(const struct job *job)
{
    return job->attempts == NULL || job->ended_by == ENDED_BY_PERSON;
}

void job_refuse(struct job *job, struct moment at, enum error_class class, const char *error)
{
    if (job->state == JOB_RUNNING)
        job->attempt--;
    move(job, at, JOB_FAILED, ENDED_BY_FAIL);
    job->started_at = 0;
    job->error_class = class;
    job->error = error;
}

void job_fail_by_policy(struct job *job, struct moment at, enum error_class class,
                        const char *error)
{
    job_refuse(job, at, class, error);
    job->flags |= JOB_FAILED_BY_POLICY;
}

void job_resume(struct job *job, struct moment at)
{
    REQUIRE(job->state == JOB_WAITING || job->state == JOB_FAILED);
    if (job->state == JOB_FAILED)
        move(job, at, JOB_WAITING, job->ended_by);
    schedule(job, at, at.now_ms);
}

void job_kick(struct job *job, struct moment at)
{
    int64_t place = min_i64(job->run_at, at.now_ms);

    job_resume(job, at);
    job->run_at = place;
}

void job_confirm(struct job *job, struct moment at, const char *actor, const char *reason)
{
    bool was_running = job->state == JOB_RUNNING;

    job_succeed(job, at);
    job->has_ended_attempt = was_running;
    if (!was_running)
        job->actions = history_add_action(at.arena, job, at.now_ms, "confirm", actor, reason);
}

static bool mark_unwanted(struct job *job, struct moment at, enum job_flag flag, const char *actor,
                          const char *reason)
{
    /* A cancelled member is not over, because a retry of its batch could start it again. */
    bool is_over =
        job->state == JOB_SUCCEEDED || (job->state == JOB_CANCELLED && job->batch_id == 0);

    if (is_over || (job->flags & flag) != 0)
        return false;

    job->flags |= flag;
    if (job->state == JOB_WAITING)
        job_cancel(job, at, actor, reason);
    else
        job->actions = history_add_action(at.arena, job, at.now_ms, "withdraw", actor, reason);
    return true;
}

bool job_withdraw(struct job *job, struct moment at, const char *actor, const char *reason)
{
    return mark_unwanted(job, at, JOB_IS_WITHDRAWN, actor, reason);
}

bool job_skip(struct job *job, struct moment at, const char *actor)
{
    return mark_unwanted(job, at, JOB_IS_SKIPPED, actor, "its batch was cancelled");
}
