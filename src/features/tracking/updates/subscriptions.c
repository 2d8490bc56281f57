#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/jobs/runner/attempt.h"
#include "core/jobs/store/job_store.h"
#include "features/tracking/updates/updates.h"
#include "messages/providers/redact.h"

#define CONCURRENCY 4

struct feed_queue {
    struct queue queue;
    const struct tracking *tracking;
    const struct feed *feed;
};

static const struct feed *feed_of(const struct attempt *attempt)
{
    const struct feed_queue *feed_queue = attempt->runner->queue->handler_context;

    return feed_queue->feed;
}

static struct verdict judge(struct attempt *attempt)
{
    const struct feed *feed = feed_of(attempt);
    struct verdict verdict = verdict_from_status(&attempt->transfer);
    struct list secrets = list_of(attempt->arena, feed->key);

    if (verdict.class == CLASS_NONE && feed->format->judge != NULL)
        verdict = feed->format->judge(
            attempt->arena, json_or_repaired(attempt->arena, buf_slice(&attempt->transfer.reply)));

    list_append(&secrets, feed->secret);
    if (feed->salt != NULL)
        list_append(&secrets, feed->salt);
    if (verdict.error != NULL)
        verdict.error = redact(attempt->arena, verdict.error, &secrets);
    return verdict;
}

static void begin(struct attempt *attempt)
{
    const struct feed *feed = feed_of(attempt);

    attempt->transfer.url = feed->url;
    attempt->transfer.timeout_ms = feed->timeout_ms;
    feed->format->compose(feed, slice_of(attempt->subject), &attempt->transfer);
    attempt_transfer(attempt, judge);
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    const struct feed_queue *feed_queue = context;
    const char *never_subscribed = feed_queue->feed->format->never_subscribed_error;

    /* A number that the feed does not know cannot be renewed, so it is subscribed as new. */
    LIST_EACH (struct job, job, started) {
        if (never_subscribed != NULL && text_starts_with(text_or(job->error, ""), never_subscribed))
            job_store_replace_payload(txn, job, subscription_as_new(txn->arena, job->payload));
    }
    attempts_of_payloads(runner, txn, started, begin);
}

static void settled(void *context, struct txn *txn, const struct list *jobs)
{
    const struct feed_queue *feed_queue = context;
    const struct feed *feed = feed_queue->feed;

    LIST_EACH (struct job, job, jobs) {
        if (job->state != JOB_FAILED)
            continue;

        struct alert_draft draft = {
            .cause = { feed->tenant, "subscription_failed", feed->name },
            .subject = feed->name,
            .detail = arena_printf(
                txn->arena, "%s has refused a subscription, so it will not push that parcel: %s",
                feed->name, mask_phones(txn->arena, job->error)),
            .lasts_ms = DAY_MS,
        };

        recompute_lock(txn, feed->tenant); /* so that two nodes raise one alert */
        alerts_raise(feed_queue->tracking->alerts, txn, draft);
        return;
    }
}

void subscriptions_add_queues(struct tracking *tracking)
{
    static const struct job_handler handler = { .noun = "a subscription",
                                                .start = start,
                                                .settled = settled };
    struct arena *arena = tracking->jobs->arena;

    tracking->feed_queues = list_in(arena);
    LIST_EACH (struct feed, feed, &tracking->feeds) {
        if (feed->key == NULL)
            continue;

        struct feed_queue *feed_queue = arena_alloc(arena, sizeof *feed_queue);

        *feed_queue = (struct feed_queue){ .tracking = tracking, .feed = feed };
        feed_queue->queue = (struct queue){
            .tenant = feed->tenant,
            .name = arena_printf(arena, "@subscriptions.%s", feed->name),
            .title = arena_printf(arena, "subscriptions at %s", feed->name),
            .retry = feed->retry,
            .concurrency = CONCURRENCY,
            .timeout_ms = feed->timeout_ms,
            .handler = &handler,
            .handler_context = feed_queue,
        };
        feed_queue->queue.destination = queue_endpoint(arena, &feed_queue->queue, feed->name);
        if (feed->format->calls_per_second > 0)
            feed_queue->queue.rate = rate_per_second(feed->format->calls_per_second, 1);
        list_append(&tracking->feed_queues, feed_queue);
        jobs_add_builtin(tracking->jobs, &feed_queue->queue);
    }
}

const struct job *subscriptions_enqueue(struct parcel_update *update, const char *feed_name,
                                        const char *payload, int64_t delay_ms)
{
    struct job model = {
        .priority = JOB_DEFAULT_PRIORITY,
        .run_at = update->txn->now_ms + delay_ms,
        .payload = slice_of(payload),
    };

    LIST_EACH (struct feed_queue, feed_queue, &update->tracking->feed_queues) {
        if (strcmp(feed_queue->feed->name, feed_name) == 0) {
            model.tenant = feed_queue->queue.tenant;
            model.queue = feed_queue->queue.name;
        }
    }
    REQUIRE(model.queue != NULL);

    struct job *job = jobs_make(update->txn, model, 0);

    list_append(&update->jobs, job);
    return job;
}

/* Returns NULL unless this update is going to store the job. */
static struct job *find_pending_job(const struct parcel_update *update, int64_t id)
{
    LIST_EACH (struct job, job, &update->jobs) {
        if (job->id == id)
            return job;
    }
    return NULL;
}

/* A job that has been pruned cannot say which phone it gave. */
static bool is_out_of_date(struct arena *arena, const struct job *earlier, const char *payload,
                           const struct subscription_request *request)
{
    if (earlier == NULL)
        return request->phone != NULL;
    return earlier->state == JOB_FAILED ||
           !slice_equal(json_find(arena, earlier->payload, "/phone"),
                        json_find(arena, slice_of(payload), "/phone"));
}

const struct job *subscriptions_ensure(struct parcel_update *update, const struct feed *feed,
                                       struct parcel *parcel,
                                       const struct subscription_request *request)
{
    struct arena *arena = update->txn->arena;
    int64_t earlier_id = parcel->subscription_id;
    struct job *pending = earlier_id == 0 ? NULL : find_pending_job(update, earlier_id);
    struct job *earlier = pending;
    struct subscription_request asked = *request;

    if (earlier_id != 0 && pending == NULL)
        earlier = job_store_find(update->txn, parcel->tenant, earlier_id, DB_LOCK);

    if (earlier_id != 0 &&
        !is_out_of_date(arena, earlier, subscription_payload(arena, feed, request), request))
        return earlier;

    /* Otherwise the earlier job would stay a dead letter, or go out with the wrong phone. */
    if (earlier != NULL && job_can_move(earlier, JOB_CANCELLED)) {
        asked.was_given_up = subscription_is_renewal(arena, earlier->payload);
        job_cancel(earlier, moment_of(update->txn), "registration", NULL);
        if (pending == NULL)
            list_append(&update->jobs, earlier);
    }

    const struct job *job =
        subscriptions_enqueue(update, feed->name, subscription_payload(arena, feed, &asked),
                              request->was_given_up ? feed->format->renewal_delay_ms : 0);

    parcel->subscription_id = job->id;
    return job;
}
