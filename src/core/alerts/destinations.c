#include "core/alerts/destinations.h"

#include "base/text/text.h"
#include "core/alerts/robots.h"
#include "core/jobs/runner/attempt.h"
#include "core/outbound/webhook_signature.h"

/* What breaks a provider may break the way to the chat room too, so keep trying for hours. */
static const struct retry_policy usual_retry = {
    .max_attempts = 12,
    .within_ms = DAY_MS,
    .jitter = 0.1,
    .waits_ms = { 5 * SECOND_MS, 30 * SECOND_MS, 2 * MINUTE_MS, 10 * MINUTE_MS, 30 * MINUTE_MS },
    .wait_count = 5,
};

static struct verdict judge(struct attempt *attempt)
{
    const struct alert_destination *destination = attempt->runner->queue->handler_context;

    return robot_judge(destination->robot, &attempt->transfer);
}

static void begin(struct attempt *attempt)
{
    const struct alert_destination *destination = attempt->runner->queue->handler_context;
    struct transfer *transfer = &attempt->transfer;

    transfer->url = destination->queue.url;
    transfer->timeout_ms = destination->queue.timeout_ms;
    list_append(&transfer->headers, "Content-Type: application/json; charset=utf-8");
    destination->robot->compose(destination, slice_of(attempt->subject), clock_wall_ms(), transfer);
    attempt_transfer(attempt, judge);
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    (void)context;
    attempts_of_payloads(runner, txn, started, begin);
}

static const struct job_handler handler = { .noun = "an alert's delivery", .start = start };

/* It stays the same when a URL is corrected, so the pending deliveries then go to the new one. */
static const char *queue_name(const struct alert_destination *destination,
                              const struct list *earlier)
{
    size_t place = 1;

    LIST_EACH (struct alert_destination, other, earlier) {
        if (other->robot == destination->robot &&
            strcmp(other->queue.tenant, destination->queue.tenant) == 0)
            place++;
    }
    return arena_printf(earlier->arena, "@alerts.%s.%s.%zu", destination->queue.tenant,
                        destination->robot->name, place);
}

static struct setting_variant robot_at(size_t index)
{
    return (struct setting_variant){ robots[index].name, NULL };
}

const struct setting destination_settings[] = {
    { "type", "What is at the URL.", SETTING_VARIANT(robot_at, ROBOT_COUNT) },
    { "url", "Alerts are posted there.", SETTING_URL(NULL) },
    { "secret", "Signs them.", SETTING_TEXT(200, NULL) },
    { "tenant", "Whose alerts it gets.", SETTING_TENANT },
    { "timeout", "Of one post.", SETTING_DURATION(1, 10 * MINUTE_MS, 10 * SECOND_MS) },
    { "retry", "The retry policy of the posts.", SETTING_RETRY },
    { 0 },
};

void destination_read(struct fields *entry, void *destinations)
{
    struct alert_destination *destination = arena_zalloc(entry->arena, sizeof *destination);
    const struct robot *robot = &robots[setting_choose_variant(entry, "type")];
    struct queue *queue = &destination->queue;

    destination->robot = robot;
    queue->url = outbound_read_url(entry, "url");
    if (robot->signing == SIGNS_AS_WEBHOOK)
        queue->signing_keys = webhook_read_keys(entry, "secret");
    else if (robot->signing == SIGNS_WITH_SECRET)
        destination->secret = setting_text(entry, "secret");

    queue->tenant = access_read_tenant(entry);
    queue->timeout_ms = setting_int(entry, "timeout");
    queue->retry = usual_retry;
    retry_read(entry, &queue->retry);
    fields_require(entry, "url");
    if (!fields_ok(entry))
        return;

    queue->name = queue_name(destination, destinations);
    queue->concurrency = 1;
    queue->destination = queue_endpoint(entry->arena, queue, queue->name);
    queue->destination.subject = NULL; /* it could not be delivered */
    queue->handler = &handler;
    queue->handler_context = destination;
    if (robot->per_second > 0)
        queue->rate = rate_per_second(robot->per_second, robot->burst);
    list_append(destinations, destination);
}
