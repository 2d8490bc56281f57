#include "core/alerts/destinations.h"

#include "core/jobs/runner/attempt.h"
#include "core/outbound/webhook_signature.h"

/* What breaks a provider may also cut off the chat room, so a delivery is retried for hours. */
static const struct retry_policy default_retry = {
    .max_attempts = 12,
    .within_ms = DAY_MS,
    .jitter = 0.1,
    .waits_ms = { 5 * SECOND_MS, 30 * SECOND_MS, 2 * MINUTE_MS, 10 * MINUTE_MS, 30 * MINUTE_MS },
    .wait_count = 5,
};

static const char *const languages[] = { "en", "zh" };

static struct verdict classify(struct attempt *attempt)
{
    const struct alert_destination *destination = attempt->runner->queue->handler_context;

    return robot_classify(destination->robot, &attempt->transfer);
}

static void begin(struct attempt *attempt)
{
    const struct alert_destination *destination = attempt->runner->queue->handler_context;
    struct transfer *transfer = &attempt->transfer;

    transfer->url = destination->queue.url;
    transfer->timeout_ms = destination->queue.timeout_ms;
    list_append(&transfer->headers, "Content-Type: application/json; charset=utf-8");
    destination->robot->compose(destination, slice_of(attempt->subject), clock_wall_ms(), transfer);
    attempt_transfer(attempt, classify);
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    (void)context;
    attempts_of_payloads(runner, txn, started, begin);
}

static const struct job_handler handler = { .noun = "alert delivery", .start = start };

/* The name stays the same when a URL is corrected, so pending deliveries go to the new URL. */
static const char *queue_name(const struct alert_destination *destination,
                              const struct list *earlier)
{
    size_t position = 1;

    LIST_EACH (struct alert_destination, other, earlier) {
        if (other->robot == destination->robot &&
            strcmp(other->queue.tenant, destination->queue.tenant) == 0)
            position++;
    }
    return arena_printf(earlier->arena, "@alerts.%s.%s.%zu", destination->queue.tenant,
                        destination->robot->name, position);
}

static struct setting_variant robot_at(size_t index)
{
    return (struct setting_variant){ robots[index].name, NULL };
}

const struct setting destination_settings[] = {
    { "type", "The type says whether the URL is a plain webhook or the robot of a chat service.",
      SETTING_VARIANT(robot_at, ROBOT_COUNT) },
    { "url", "bida posts each alert to this URL.", SETTING_URL(NULL) },
    { "secret",
      "bida signs each post with this secret. It is whsec_ and Base64 for a webhook, and the "
      "robot's signing secret for DingTalk or Feishu.",
      SETTING_TEXT(200, NULL) },
    { "tenant",
      "The destination gets the alerts of this tenant. Alerts about a shared provider go to the "
      "tenant default.",
      SETTING_TENANT },
    { "language",
      "The language of a chat robot's messages, zh or en. By default it is en only for Slack.",
      SETTING_TEXT(2, NULL) },
    { "timeout", "bida waits this long for the reply to one post.",
      SETTING_DURATION(1, 10 * MINUTE_MS, 10 * SECOND_MS) },
    { "retry",
      "This policy says how a failed post is retried. By default it is tried 12 times within a "
      "day.",
      SETTING_RETRY },
    { 0 },
};

void destination_read(struct fields *entry, void *destinations)
{
    struct alert_destination *destination = arena_zalloc(entry->arena, sizeof *destination);
    const struct robot *robot = &robots[setting_choose_variant(entry, "type")];
    struct queue *queue = &destination->queue;

    destination->robot = robot;
    destination->is_chinese =
        fields_choice(entry, "language", languages, COUNT_OF(languages), robot->is_chinese) == 1;
    queue->url = outbound_read_url(entry, "url");
    if (robot->signing == SIGNS_AS_WEBHOOK)
        queue->signing_keys = webhook_read_keys(entry, "secret");
    else if (robot->signing == SIGNS_WITH_SECRET)
        destination->secret = setting_text(entry, "secret");

    queue->tenant = access_read_tenant(entry);
    queue->timeout_ms = setting_int(entry, "timeout");
    queue->retry = default_retry;
    retry_read(entry, &queue->retry);
    fields_require(entry, "url");
    if (!fields_ok(entry))
        return;

    queue->name = queue_name(destination, destinations);
    queue->concurrency = 1;
    queue->destination = queue_endpoint(entry->arena, queue, queue->name);
    queue->destination.subject = NULL; /* An alert about its outage could not be delivered. */
    queue->handler = &handler;
    queue->handler_context = destination;
    if (robot->per_second > 0)
        queue->rate = rate_per_second(robot->per_second, robot->burst);
    list_append(destinations, destination);
}
