#include "batches/batch.h"

#include "base/json/write.h"
#include "core/jobs/causes.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/settings.h"
#include "messages/records/message.h"

const char *const batch_state_names[BATCH_STATE_COUNT] = {
    [BATCH_OPEN] = "open",     [BATCH_RUNNING] = "running",     [BATCH_SUCCEEDED] = "succeeded",
    [BATCH_FAILED] = "failed", [BATCH_CANCELLED] = "cancelled",
};

const char *const member_status_names[MEMBER_STATUS_COUNT] = {
    [MEMBER_PENDING] = "pending",
    [MEMBER_SUCCEEDED] = "succeeded",
    [MEMBER_FAILED] = "failed",
    [MEMBER_SKIPPED] = "skipped",
};

const char *const callback_names[CALLBACK_COUNT] = {
    [ON_CATCH] = "catch",
    [ON_THEN] = "then",
    [ON_FINALLY] = "finally",
};

static bool is_suppressed(const struct job *job)
{
    return job->state == JOB_FAILED && (job->flags & JOB_FAILED_BY_POLICY) != 0 &&
           job->error_class == CLASS_INVALID_RECIPIENT;
}

enum member_status member_status_of(const struct job *job)
{
    bool is_message = queue_is_builtin(job->queue);

    /* Its fallback counts in its place, unless it had been counted as sent already. */
    if ((job->flags & JOB_HAS_FALLEN_BACK) != 0 && job->member_status != MEMBER_SUCCEEDED)
        return MEMBER_NONE;

    switch (job->state) {
    case JOB_SUCCEEDED:
        return MEMBER_SUCCEEDED;
    case JOB_FAILED:
        if (is_suppressed(job))
            return MEMBER_SKIPPED;

        /* A held or unknown message waits for a person, or for the vendor's receipt. */
        return is_message && message_state_of(job) != MESSAGE_FAILED ? MEMBER_PENDING
                                                                     : MEMBER_FAILED;
    case JOB_CANCELLED:
        return job->ended_by == ENDED_BY_DEADLINE ? MEMBER_FAILED : MEMBER_SKIPPED;
    default:
        return MEMBER_PENDING;
    }
}

bool member_is_stuck(const struct job *job)
{
    return job->member_status == MEMBER_PENDING && job->state == JOB_FAILED;
}

/* Whether a retry of this class takes the member; CLASS_NONE stands for all classes. A single-use
 * message has lost its text, and a withdrawn member was replaced or cancelled by itself. An unknown
 * message may have arrived, so the retry must name its class. */
static bool member_is_retryable(const struct job *job, enum error_class class)
{
    if ((job->flags & (JOB_IS_SINGLE_USE | JOB_IS_WITHDRAWN)) != 0 ||
        (class != CLASS_NONE && class != job->error_class))
        return false;
    if (member_is_suppressed(job))
        return class == CLASS_INVALID_RECIPIENT;
    if (member_is_stuck(job))
        return job->error_class != CLASS_UNKNOWN || class == CLASS_UNKNOWN;
    return job->member_status == MEMBER_FAILED || job->member_status == MEMBER_SKIPPED;
}

bool member_is_in_scope(struct arena *arena, const struct job *job, const struct retry_scope *scope)
{
    return member_is_retryable(job, scope->class) && cause_covers(arena, scope->error, job);
}

bool member_may_have_arrived(struct arena *arena, const struct job *job,
                             const struct retry_scope *scope)
{
    return queue_is_builtin(job->queue) && scope->class != CLASS_UNKNOWN &&
           history_has(arena, job, "/outcome", "unknown");
}

bool member_is_suppressed(const struct job *job)
{
    return job->member_status == MEMBER_SKIPPED && is_suppressed(job);
}

void batch_counts_add_member(struct batch_counts *counts, const struct job *job, int64_t times)
{
    if (job->member_status == MEMBER_NONE)
        return;

    counts->of[job->member_status] += times;
    counts->stored += times;
    counts->kept += job_is_kept_for_batch(job) ? times : 0;
    if (member_is_suppressed(job)) {
        counts->suppressed += times;
        return;
    }
    if (!member_is_retryable(job, job->error_class))
        return;

    if (!member_is_stuck(job))
        counts->retryable[job->error_class] += times;
    else if (job->error_class == CLASS_UNKNOWN)
        counts->unknown += times;
    else
        counts->held += times;
}

void batch_counts_add(struct batch_counts *counts, const struct batch_counts *change)
{
    for (size_t i = 0; i < MEMBER_STATUS_COUNT; i++)
        counts->of[i] += change->of[i];
    for (size_t i = 0; i < CLASS_COUNT; i++)
        counts->retryable[i] += change->retryable[i];
    counts->stored += change->stored;
    counts->kept += change->kept;
    counts->held += change->held;
    counts->unknown += change->unknown;
    counts->suppressed += change->suppressed;
}

int64_t batch_total(const struct batch *batch)
{
    int64_t total = 0;

    for (size_t i = MEMBER_PENDING; i < MEMBER_STATUS_COUNT; i++)
        total += batch->counts.of[i];
    return total;
}

static int64_t stuck_retryable(const struct batch *batch, enum error_class class)
{
    if (class == CLASS_UNKNOWN)
        return batch->counts.unknown;
    return class == CLASS_NONE || class == CLASS_CONTENT ? batch->counts.held : 0;
}

int64_t batch_retryable(const struct batch *batch, enum error_class class)
{
    int64_t count = stuck_retryable(batch, class);

    count += class == CLASS_INVALID_RECIPIENT ? batch->counts.suppressed : 0;

    for (enum error_class each = CLASS_NONE; each < CLASS_COUNT; each++) {
        if (class == CLASS_NONE || class == each)
            count += batch->counts.retryable[each];
    }
    return count;
}

static void record(struct batch *batch, struct moment at, bool is_retry,
                   struct batch_command command)
{
    struct buf entry = history_open_action(at.arena, at.now_ms, is_retry ? "retry" : "cancel",
                                           command.actor, command.reason);

    json_put_int(&entry, "round", batch->round);
    json_put_int(&entry, "count", command.count);
    if (is_retry) {
        json_put_text(&entry, "class", error_class_names[command.scope.class]);
        json_put_bool(&entry, "idempotency_checked", true);
    }
    json_end_object(&entry);
    batch->actions = history_append(batch->actions, &entry);
}

static void begin_walk(struct batch *batch, struct moment at, enum walk_kind kind,
                       struct batch_command command)
{
    bool takes_pending = kind != WALK_RETRY || stuck_retryable(batch, command.scope.class) > 0;

    batch->walk = (struct member_walk){
        .kind = kind,
        .actor = command.actor,
        .started_at = at.now_ms,
        .scope = command.scope,
        .status = takes_pending ? MEMBER_PENDING : MEMBER_FAILED,
        .is_new = true,
    };
}

void batch_cancel(struct batch *batch, struct moment at, struct batch_command command)
{
    REQUIRE(batch->finished_at == 0 && batch->cancelled_by == NULL);
    batch->cancelled_by = command.actor;
    batch->is_paused = false;
    record(batch, at, false, command);
    begin_walk(batch, at, WALK_CANCEL, command);
}

void batch_unpause(struct batch *batch, struct moment at)
{
    batch->is_paused = false;
    if (batch->counts.of[MEMBER_PENDING] > 0)
        begin_walk(batch, at, WALK_UNPAUSE, (struct batch_command){ 0 });
}

void batch_note_failure(struct batch *batch, struct moment at, int64_t member_id, bool is_fatal)
{
    batch->has_failure = true;
    if (!is_fatal || batch->allows_failures || batch->cancelled_by != NULL ||
        batch->finished_at != 0)
        return;

    struct batch_command command = {
        .actor = BY_FAILURE,
        .reason = arena_printf(at.arena, "item %" PRId64 " failed", member_id),
        .count = batch->counts.of[MEMBER_PENDING],
    };

    batch_cancel(batch, at, command);
}

void batch_resume(struct batch *batch)
{
    REQUIRE(batch->walk.kind == WALK_NONE);
    batch->round++;
    batch->has_failure = false;
    batch->has_caught = false;
    batch->cancelled_by = NULL;
    batch->finished_at = 0;
    batch->state = batch->is_sealed ? BATCH_RUNNING : BATCH_OPEN;
}

void batch_open_round(struct batch *batch, struct moment at, struct batch_command command)
{
    batch_resume(batch);
    record(batch, at, true, command);
}

void batch_retry(struct batch *batch, struct moment at, struct batch_command command)
{
    batch_open_round(batch, at, command);
    begin_walk(batch, at, WALK_RETRY, command);
}

static enum batch_state implied_state(const struct batch *batch, bool is_idle)
{
    if (batch->cancelled_by != NULL)
        return BATCH_CANCELLED;
    if (!batch->is_sealed)
        return BATCH_OPEN;
    if (!is_idle)
        return BATCH_RUNNING;

    int64_t done = batch->counts.of[MEMBER_SUCCEEDED] + batch->counts.suppressed;

    return done == batch_total(batch) ? BATCH_SUCCEEDED : BATCH_FAILED;
}

unsigned batch_advance(struct batch *batch, int64_t now_ms)
{
    bool is_idle = batch->counts.of[MEMBER_PENDING] == 0 && batch->walk.kind != WALK_RETRY;
    enum batch_state state = implied_state(batch, is_idle);
    unsigned due = 0;

    if (batch->has_failure && !batch->has_caught) {
        batch->has_caught = true;
        due |= 1U << ON_CATCH;
    }
    if (state == BATCH_SUCCEEDED && batch->state != BATCH_SUCCEEDED)
        due |= 1U << ON_THEN;
    if (is_idle && state != BATCH_OPEN && batch->finished_at == 0) {
        batch->finished_at = now_ms;
        batch->walk = (struct member_walk){ .kind = WALK_NONE };
        due |= 1U << ON_FINALLY;
    }
    batch->state = state;
    return due;
}
