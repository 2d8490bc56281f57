#include "core/jobs/rules/fallback.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"
#include "messages/records/fallbacks.h"
#include "messages/records/store.h"

#define QUEUE_NAME "@fallbacks"

/* A timer tries again after this long if another transaction has its message. */
#define LOCKED_WAIT_MS 50

/* An outage spends no attempts, so without a default the message could wait until its deadline. */
static int64_t wait_ms_of(struct arena *arena, const struct message *message)
{
    const struct job *job = message->job;
    int64_t given_ms = fallbacks_first_wait_ms(arena, message->fallbacks);
    int64_t usual_ms = kind_defaults[message->kind].fallback_after_ms;

    if (given_ms != 0 || message->fallbacks == NULL)
        return given_ms;
    return job->expires_at == 0 ? usual_ms
                                : min_i64(usual_ms, (job->expires_at - job->first_due_at) / 2);
}

static int64_t overdue_at(struct arena *arena, const struct message *message)
{
    int64_t wait_ms = wait_ms_of(arena, message);

    return wait_ms == 0 ? 0 : message->job->first_due_at + wait_ms;
}

void fallback_timers_add(struct txn *txn, const struct message *message, struct list *made)
{
    int64_t run_at = overdue_at(txn->arena, message);

    if (run_at == 0 || message->job->state != JOB_WAITING)
        return;

    struct job model = {
        .tenant = message->tenant,
        .queue = QUEUE_NAME,
        .priority = message->job->priority,
        .run_at = run_at,
        .run_date = message->job->run_date == 0
                        ? 0
                        : message->job->run_date + run_at - message->job->first_due_at,
        .payload = slice_of(arena_printf(txn->arena, "%" PRId64, message->id)),
    };

    list_append(made, jobs_make(txn, model, 0));
}

/* Returns how much longer the message may wait. Quiet hours do not count, as no channel is at
 * fault for those. */
static int64_t time_left_ms(const struct messages *messages, struct txn *txn,
                            const struct message *message)
{
    int64_t quiet_ms = message->kind == KIND_PROMOTION
                           ? quiet_hours_wait_ms(&messages->settings->quiet, txn->date_ms)
                           : 0;

    if (quiet_ms > 0)
        return quiet_ms + fallbacks_first_wait_ms(txn->arena, message->fallbacks);
    return overdue_at(txn->arena, message) - txn->now_ms;
}

/* Returns how long the timer must go on, or 0. */
static int64_t check(const struct messages *messages, struct txn *txn, int64_t id)
{
    struct db_args ids = DB_ARGS(db_int(id));
    const struct message *message = list_first(message_store_read(txn, ids, DB_LOCK_FREE));

    if (message == NULL)
        return job_store_fetch(txn, ids, DB_NO_LOCK).count > 0 ? LOCKED_WAIT_MS : 0;

    struct job *job = message->job;

    /* One whose outcome is unknown may be queued again, once the vendor has said that it lacks it.
     */
    if (!job_may_fall_back(job, moment_of(txn)) || overdue_at(txn->arena, message) == 0 ||
        (message->state != MESSAGE_QUEUED && message->state != MESSAGE_UNKNOWN))
        return 0;

    int64_t left_ms = time_left_ms(messages, txn, message);

    if (left_ms > 0)
        return left_ms;
    if (!suppressions_forbid_fallback(txn, message)) {
        job->flags |= JOB_IS_OVERDUE;
        jobs_save_one(messages->jobs, txn, job);
    }
    return 0;
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    (void)runner;
    LIST_EACH (struct job, timer, started) {
        int64_t wait_ms =
            check(context, txn, request_parse_id(arena_text(txn->arena, timer->payload)));

        if (wait_ms > 0)
            job_snooze(timer, moment_of(txn), wait_ms);
        else
            job_succeed(timer, moment_of(txn));
    }
}

struct queue fallback_timer_queue(struct messages *messages)
{
    static const struct job_handler handler = { .noun = "fallback timer", .start = start };

    return (struct queue){
        .name = QUEUE_NAME,
        .retry = retry_default,
        .handler = &handler,
        .handler_context = messages,
    };
}
