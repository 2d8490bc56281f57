#include "core/jobs/settings.h"

#include "base/text/text.h"
#include "core/api/access.h"
#include "core/outbound/webhook_signature.h"

#define MAX_TYPES_PER_ENTRY 64

#define LONGEST_RETENTION_MS (100 * YEAR_MS)

#define DEFAULT_PUSH_TIMEOUT_MS (30 * SECOND_MS)
#define DEFAULT_PUSH_CONCURRENCY 8

static const char *const group_failure_names[] = {
    [GROUP_FAILURE_HOLD] = "hold",
    [GROUP_FAILURE_CONTINUE] = "continue",
};

static const struct setting queue_settings[] = {
    { "name", "The name of the queue that this entry configures.",
      SETTING_TEXT(QUEUE_NAME_MAX_SIZE, NULL) },
    { "tenant", "The tenant that owns the queue.", SETTING_TENANT },
    { "url", "The URL to which bida pushes the queue's jobs. Without it, workers lease them.",
      SETTING_URL(NULL) },
    { "secret", "The secret with which bida signs each push. List two while you change over.",
      SETTING_SIGNING_KEYS },
    { "concurrency",
      "The most jobs that may run at once. The default is 8 for a pushed queue, and otherwise no "
      "limit.",
      SETTING_INT(1, QUEUE_MAX_CONCURRENCY, NO_DEFAULT) },
    { "timeout",
      "How long a push may take (30s by default), or how long a lease lasts if the worker names no "
      "length (60s by default).",
      SETTING_DURATION(1, DAY_MS, NO_DEFAULT) },
    { "rate",
      "The most jobs that start each second, evenly spaced. It may be a fraction. Without it, "
      "there is no limit.",
      SETTING_RATE },
    { "burst",
      "How many jobs may start together after a quiet time. The default is a tenth of the rate, "
      "and at least 1.",
      SETTING_BURST },
    { "retry",
      "The retry policy of the queue's jobs. Fields that it leaves out come from the top-level "
      "policy.",
      SETTING_RETRY },
    { "on_group_failure",
      "Whether a dead letter holds up the later jobs of its group, until it is retried or "
      "cancelled.",
      SETTING_CHOICE(group_failure_names, GROUP_FAILURE_HOLD) },
    { "breaker", "The rules by which bida decides that the queue's URL is down.",
      SETTING_SECTION(breaker_settings) },
    { 0 },
};

static const struct setting event_settings[] = {
    { "queue", "The queue in which each event becomes a job.",
      SETTING_TEXT(QUEUE_NAME_MAX_SIZE, NULL) },
    { "tenant", "The tenant whose events are reported, and that owns the queue.", SETTING_TENANT },
    { "types", "The types of event that the queue receives.",
      SETTING_OTHER("a list of event types", NULL) },
    { 0 },
};

const struct setting job_settings[] = {
    { "retention",
      "How long bida keeps work that has succeeded, been cancelled or expired, and the log of "
      "actions.",
      SETTING_DURATION(0, LONGEST_RETENTION_MS, 30 * DAY_MS) },
    { "failed_retention",
      "How long bida keeps dead letters and failed, held or unknown messages. Without it, they "
      "stay. Failed payouts always stay.",
      SETTING_DURATION(0, LONGEST_RETENTION_MS, UNLIMITED) },
    { "key_retention", "The least time for which bida remembers an idempotency key.",
      SETTING_DURATION(0, LONGEST_RETENTION_MS, 7 * DAY_MS) },
    { "retry", "The retry policy for work that has no policy of its own.",
      SETTING_SECTION(retry_settings) },
    { "queues",
      "The settings of individual queues. A queue needs an entry only if it differs from the "
      "defaults.",
      SETTING_LIST(queue_settings) },
    { "events", "The queues that receive events, such as the failure of a job.",
      SETTING_LIST(event_settings) },
    { 0 },
};

struct slice queue_key(struct queue_key *buffer, const char *tenant, const char *name)
{
    REQUIRE(strlen(tenant) + strlen(name) + 2 <= sizeof buffer->text);
    return slice_between(buffer->text, stpcpy(stpcpy(stpcpy(buffer->text, tenant), " "), name));
}

const struct queue *job_settings_queue(const struct job_settings *settings, const char *tenant,
                                       const char *name)
{
    struct queue_key buffer;

    return map_get(&settings->queues_by_name, queue_key(&buffer, tenant, name));
}

bool job_settings_use_queue(const struct job_settings *settings, const char *tenant,
                            const char *name)
{
    LIST_EACH (struct subscription, subscription, &settings->subscriptions) {
        if (text_is(subscription->tenant, tenant) && text_is(subscription->queue, name))
            return true;
    }
    return job_settings_queue(settings, tenant, name) != NULL;
}

void queue_check_name(struct fields *fields, const char *field, const char *name)
{
    if (name != NULL && !text_is_name(name, QUEUE_NAME_MAX_SIZE, QUEUE_NAME_PUNCTUATION)) {
        fields_refuse(fields, field, "must be a queue's name: 1 to %d ASCII letters, digits and %s",
                      QUEUE_NAME_MAX_SIZE, QUEUE_NAME_PUNCTUATION);
    }
}

struct destination queue_endpoint(struct arena *arena, const struct queue *queue, const char *label)
{
    return (struct destination){
        .name = arena_printf(arena, "queue:%s %s", queue->tenant, text_or(queue->name, "")),
        .breaker = BREAKER_DEFAULT,
        .kind = "endpoint",
        .label = label,
        .subject = label,
        .tenant = queue->tenant,
    };
}

static void read_push(struct fields *entry, struct queue *queue)
{
    queue->url = outbound_read_url(entry, "url");
    queue->signing_keys = webhook_read_keys(entry, "secret");

    if (queue->url == NULL) {
        if (queue->signing_keys.count > 0)
            fields_require(entry, "url");
        return;
    }
    queue->concurrency = DEFAULT_PUSH_CONCURRENCY;
    queue->timeout_ms = DEFAULT_PUSH_TIMEOUT_MS;
    queue->destination = queue_endpoint(
        entry->arena, queue, arena_printf(entry->arena, "queues/%s", text_or(queue->name, "")));
    queue->destination.breaker = breaker_read(entry, false);
}

static void read_queue(struct fields *entry, void *context)
{
    struct job_settings *settings = context;
    struct queue *queue = arena_alloc(entry->arena, sizeof *queue);
    struct queue_key buffer;

    *queue = settings->default_queue;
    queue->name = setting_text(entry, "name");
    queue->tenant = access_read_tenant(entry);
    queue_check_name(entry, "name", queue->name);
    read_push(entry, queue);
    queue->concurrency = setting_int_or(entry, "concurrency", queue->concurrency);
    queue->timeout_ms = setting_int_or(entry, "timeout", queue->timeout_ms);
    queue->rate = rate_read(entry);
    queue->on_group_failure = (enum group_failure)setting_int(entry, "on_group_failure");
    retry_read(entry, &queue->retry);
    fields_require(entry, "name");
    if (!fields_ok(entry))
        return;

    if (job_settings_queue(settings, queue->tenant, queue->name) != NULL)
        fields_refuse(entry, "name", "is already used by another queue of this tenant");
    map_put(&settings->queues_by_name, queue_key(&buffer, queue->tenant, queue->name), queue);
    list_append(&settings->queues, queue);
}

static void subscribe(struct job_settings *settings, struct fields *entry,
                      struct subscription wanted)
{
    const struct list *types = &settings->event_types;
    bool is_known = false;

    LIST_EACH (const char, type, types)
        is_known = is_known || strcmp(type, wanted.type) == 0;
    if (!is_known) {
        fields_refuse(entry, "types", "has \"%s\", which is not one of %s", wanted.type,
                      text_join(entry->arena, list_slots(types), types->count));
    }

    LIST_EACH (struct subscription, other, &settings->subscriptions) {
        if (strcmp(other->tenant, wanted.tenant) == 0 && strcmp(other->type, wanted.type) == 0 &&
            strcmp(other->queue, wanted.queue) == 0)
            return;
    }

    struct subscription *kept = arena_alloc(entry->arena, sizeof *kept);

    *kept = wanted;
    list_append(&settings->subscriptions, kept);
}

static void read_event(struct fields *entry, void *context)
{
    const char *queue = setting_text(entry, "queue");
    const char *tenant = access_read_tenant(entry);
    struct list types = fields_texts(entry, "types", MAX_TYPES_PER_ENTRY);

    queue_check_name(entry, "queue", queue);
    fields_require(entry, "queue");
    fields_require(entry, "types");
    if (queue == NULL || !fields_ok(entry))
        return;

    LIST_EACH (const char, type, &types)
        subscribe(context, entry, (struct subscription){ tenant, type, queue });
}

void job_settings_read(struct job_settings *settings, struct fields *root, struct list event_types)
{
    *settings = (struct job_settings){
        .default_queue = { .retry = retry_default, .timeout_ms = DEFAULT_LEASE_MS },
        .queues = list_in(root->arena),
        .queues_by_name = map_in(root->arena),
        .event_types = event_types,
        .subscriptions = list_in(root->arena),
    };

    settings->retention_ms = setting_int(root, "retention");
    settings->failed_retention_ms = setting_int(root, "failed_retention");
    settings->key_retention_ms = setting_int(root, "key_retention");

    retry_read(root, &settings->default_queue.retry);
    fields_each(root, "queues", read_queue, settings);
    fields_each(root, "events", read_event, settings);
}
