/* This file plugs messages into the server. */
#include "messages/messages.h"

#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "messages/delivery/delivery.h"
#include "messages/delivery/unreadable_pushes.h"
#include "messages/intake/intake.h"
#include "messages/policy/suppressions.h"
#include "messages/policy/unsubscribe_link.h"
#include "messages/records/store.h"
#include "messages/replies/replies.h"
#include "messages/routes/routes.h"
#include "messages/usage/budget_check.h"

#define PRUNE_JOB_ID 3
#define PRUNE_PAUSE_MS MINUTE_MS

/* Codes get a quarter as many slots again, and no other message can fill those. */
#define CODE_SLOTS_DIVISOR 4

static const char *state_name(const struct job *job)
{
    return message_state_names[message_state_of(job)];
}

static struct list admit_retries(void *context, struct txn *txn, const struct list *wanted,
                                 bool is_dry_run)
{
    struct list retried = message_store_of_jobs(txn, wanted);
    struct map suppressions = suppressions_load(txn, &retried);
    struct list allowed = list_in(txn->arena);

    LIST_EACH (struct message, message, &retried) {
        if (suppressions_check(&suppressions, message) == NULL && message->fell_back_to == 0)
            list_append(&allowed, message);
    }
    return caps_admit_retries(AS_FEATURE(messages, context)->settings, txn, &allowed, is_dry_run);
}

static const struct job_handler handler = {
    .noun = "message",
    .start = dispatch_start,
    .is_stale = send_is_stale,
    .reported = send_reported,
    .admit_retries = admit_retries,
    .settled = state_sync_settled,
    .pruned = state_sync_pruned,
    .key_scope = MESSAGE_KEY_SCOPE,
    .state_name = state_name,
};

static int64_t longest_timeout_ms(const struct message_settings *settings, enum channel_id channel)
{
    int64_t longest_ms = 0;

    LIST_EACH (struct provider, provider, settings->providers) {
        if (provider_has_channel(provider, channel))
            longest_ms = max_i64(longest_ms, provider->timeout_ms);
    }
    return longest_ms;
}

static int64_t prune(void *context, struct txn *txn)
{
    const struct job_settings *jobs = AS_FEATURE(messages, context)->jobs->settings;
    bool has_more = false;

    has_more |=
        reply_store_prune(txn, txn->now_ms - jobs->retention_ms, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= usage_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= window_counters_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= vendor_ids_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    return has_more ? 0 : min_i64(PRUNE_PAUSE_MS, prune_pause_ms(jobs));
}

static void check_provider(struct node *node, const struct provider *provider)
{
    const char *alerted = text_or(provider->tenant, DEFAULT_TENANT);

    if (provider->type->only_prints) {
        node_warn(node,
                  "the provider \"%s\" only prints SMS messages to standard output and sends "
                  "nothing; set \"providers\" to send",
                  provider->name);
    }
    if (node->messages->settings->budgets.count > 0 && provider->prices.count == 0 &&
        provider_bills_segments(provider))
        node_warn(node, "the provider %s has no price_per_1000, so no budget counts its texts",
                  provider->name);
    if (provider->tenant != NULL)
        node_check_tenant(node, provider->tenant, "the provider", provider->name);
    if (provider->hook_secret != NULL && strlen(provider->hook_secret) < SHORTEST_SAFE_SECRET)
        node_warn(node, "the hook_secret of the provider %s is short enough to guess",
                  provider->name);
    if (provider->type->has_account && alerts_lack_destination(node->alerts, alerted)) {
        node_warn(
            node,
            "alerts about the provider %s go to the tenant %s, which has no entry in \"alerts\"",
            provider->name, alerted);
    }
}

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct messages *messages = AS_FEATURE(messages, self);

    /* A server with tokens is in real use, so it must not print codes and call them sent. */
    bool may_print = node->access.callers.count == 0;

    messages->settings = arena_alloc(node->arena, sizeof *messages->settings);
    message_settings_read(messages->settings, &file->root,
                          &node->jobs->settings->default_queue.retry, may_print, node->site->url);
    node->messages = messages;
    LIST_EACH (struct provider, provider, messages->settings->providers) {
        if (fields_ok(&file->root))
            check_provider(node, provider);
    }
}

static void init(void *self, struct node *node)
{
    struct messages *messages = AS_FEATURE(messages, self);
    const struct message_settings *settings = messages->settings;

    messages->node = node;
    messages->jobs = node->jobs;
    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        int64_t concurrency = settings->concurrency[channel];

        /* The setting is then the limit for one host. */
        if (channels[channel]->has_receivers)
            concurrency *= RECEIVER_HOSTS_AT_ONCE;

        messages->queues[channel] = (struct queue){
            .name = channels[channel]->queue,
            .title = channels[channel]->title,
            .retry = settings->retry,
            .concurrency = concurrency,
            .urgent_slots = (concurrency + CODE_SLOTS_DIVISOR - 1) / CODE_SLOTS_DIVISOR,
            .urgent_priority = kind_defaults[KIND_CODE].priority,
            .timeout_ms = longest_timeout_ms(settings, channel),
            .handler = &handler,
            .handler_context = messages,
        };
        jobs_add_builtin(node->jobs, &messages->queues[channel]);
    }

    messages->status_query_queue = status_query_queue(messages);
    jobs_add_builtin(node->jobs, &messages->status_query_queue);
    messages->add_fallbacks = intake_add_fallbacks;
    messages->fallback_timer_queue = fallback_timer_queue(messages);
    jobs_add_builtin(node->jobs, &messages->fallback_timer_queue);
    periodic_add(node->jobs, (struct periodic_job){ PRUNE_JOB_ID, "@sweep", prune, messages });
}

static bool only_prints(const struct messages *messages)
{
    LIST_EACH (struct provider, provider, messages->settings->providers) {
        if (!provider->type->only_prints && !provider->is_default)
            return false;
    }
    return true;
}

/* A half-written settings file may lack its providers. The waiting messages must not fail because
 * of that, or be printed and counted as sent. */
static enum rc check_reload(const void *self, const void *fresh, struct err *err)
{
    if (only_prints(fresh) && !only_prints(self))
        return err_set(
            err, RC_INVALID,
            "the new settings have no provider that sends; to run without one, restart the server");
    return RC_OK;
}

/* Leases must stay long enough for the slowest provider, old or new. */
static void reload(void *self, const void *fresh)
{
    struct messages *messages = AS_FEATURE(messages, self);
    const struct messages *newer = AS_FEATURE(messages, fresh);

    messages->settings->providers = newer->settings->providers;
    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct queue *queue = &messages->queues[channel];

        queue->timeout_ms =
            max_i64(queue->timeout_ms, longest_timeout_ms(messages->settings, channel));
    }
    messages->status_query_queue.timeout_ms = status_query_queue(messages).timeout_ms;
}

static void write_counts(struct txn *txn, struct buf *out)
{
    struct list all_counts = counters_list(txn, MESSAGE_COUNTS, NULL);

    metrics_describe(out, "bida_messages", "gauge", "Stored messages, by state.");
    LIST_EACH (struct counts, counts, &all_counts) {
        for (enum message_state state = MESSAGE_QUEUED; state < MESSAGE_STATE_COUNT; state++) {
            metrics_put(out, "bida_messages",
                        LABELS("tenant", counts->tenant, "channel", counts->subject, "state",
                               message_state_names[state]),
                        (double)counts->of[state]);
        }
    }
}

static void write_fallback_counts(struct txn *txn, struct buf *out)
{
    struct list all_counts = counters_list(txn, FALLBACK_COUNTS, NULL);
    const char *name = "bida_fallbacks_total";

    metrics_describe(out, name, "counter",
                     "Messages that gave way to a fallback, by their channel.");
    LIST_EACH (struct counts, counts, &all_counts) {
        metrics_put(out, name, LABELS("tenant", counts->tenant, "channel", counts->subject),
                    (double)counts->of[0]);
    }
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct messages *messages = AS_FEATURE(messages, context);
    const struct list *providers = messages->settings->providers;
    struct list healths = providers_read_health(txn, providers);

    write_counts(txn, out);
    write_fallback_counts(txn, out);
    budgets_write_metrics(messages, txn, out);
    replies_write_metrics(txn, out);
    unreadable_pushes_write_metrics(txn, out);
    metrics_describe(out, "bida_provider_up", "gauge",
                     "1, or 0 while a provider is resting, throttled or paused.");
    for (size_t i = 0; i < providers->count; i++) {
        const struct provider *provider = providers->items[i];
        const struct health *health = healths.items[i];

        if (!provider->is_default) {
            metrics_put(out, "bida_provider_up", LABELS("provider", provider->name),
                        health->state == HEALTH_UP ? 1 : 0);
        }
    }
}

static void list_event_types(struct list *types)
{
    for (int state = 0; state < MESSAGE_STATE_COUNT; state++) {
        if (message_event_types[state] != NULL)
            list_append(types, message_event_types[state]);
    }
    list_append(types, REPLY_EVENT);
    list_append(types, UNSUBSCRIBED_EVENT);
}

const struct feature messages_feature = {
    .name = "messages",
    .size = sizeof(struct messages),
    .list_event_types = list_event_types,
    .settings = message_settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(message_post_routes, message_query_routes, message_manage_routes,
                           template_routes, suppression_routes, inbox_routes, provider_routes,
                           erasure_routes, webhook_secret_routes, suppression_sheet_routes,
                           usage_routes, reply_routes, unsubscribe_routes),
    .add_hooks = provider_hooks_add,
    .write_metrics = write_metrics,
    .erasers = message_erasers,
    .audit = usage_audit,
    .secure_restored = messages_secure_restored,
    .reloaded = (const char *const[]){ "providers", NULL },
    .check_reload = check_reload,
    .reload = reload,
};
