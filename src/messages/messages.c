/* Puts the parts of the feature together. */
#include "messages/messages.h"

#include "engine/counters.h"
#include "jobs/chore.h"
#include "jobs/health_store.h"
#include "jobs/prune.h"
#include "messages/caps.h"
#include "messages/dispatch.h"
#include "messages/follow.h"
#include "messages/inquiry.h"
#include "messages/outcome.h"
#include "messages/receipts.h"
#include "messages/receivers.h"
#include "messages/routes.h"
#include "messages/send.h"
#include "messages/store.h"
#include "messages/suppressions.h"
#include "messages/vendor_ids.h"

#define SWEEP_PAUSE_MS MINUTE_MS

/* Codes have a quarter as many slots again, which nothing else can fill. */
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
        if (suppressions_bar(&suppressions, message) == NULL)
            list_append(&allowed, message->job);
    }
    return caps_admit_retries(context, txn, &allowed, is_dry_run);
}

static const struct job_handler handler = {
    .noun = "message",
    .start = dispatch_start,
    .is_stale = send_is_stale,
    .reported = outcome_reported,
    .admit_retries = admit_retries,
    .settled = follow_settled,
    .pruned = follow_pruned,
    .key_scope = MESSAGE_KEY_SCOPE,
    .state_name = state_name,
};

static int64_t longest_timeout_ms(const struct message_settings *settings, enum channel channel)
{
    int64_t longest_ms = 0;

    LIST_EACH (struct provider, provider, settings->providers) {
        if (provider_has_channel(provider, channel))
            longest_ms = max_i64(longest_ms, provider->timeout_ms);
    }
    return longest_ms;
}

static int64_t sweep(void *context, struct txn *txn)
{
    bool has_more = false;

    (void)context;
    has_more |= tallies_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= vendor_ids_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    return has_more ? 0 : SWEEP_PAUSE_MS;
}

void messages_init(struct messages *messages, const struct message_settings *settings,
                   struct jobs *jobs, const struct alerts *alerts)
{
    *messages = (struct messages){ .settings = settings, .jobs = jobs, .alerts = alerts };

    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        int64_t concurrency = settings->concurrency[channel];

        /* For webhooks the setting is that of one host. */
        if (channel == CHANNEL_WEBHOOK)
            concurrency *= RECEIVER_HOSTS_AT_ONCE;

        messages->queues[channel] = (struct queue){
            .name = channel_traits[channel].queue,
            .title = channel_traits[channel].title,
            .retry = settings->retry,
            .concurrency = concurrency,
            .urgent_slots = (concurrency + CODE_SLOTS_DIVISOR - 1) / CODE_SLOTS_DIVISOR,
            .urgent_priority = kind_defaults[KIND_CODE].priority,
            .timeout_ms = longest_timeout_ms(settings, channel),
            .handler = &handler,
            .handler_context = messages,
        };
        jobs_add_builtin(jobs, &messages->queues[channel]);
    }

    messages->inquiry_queue = inquiry_queue(messages);
    jobs_add_builtin(jobs, &messages->inquiry_queue);
    chores_add(jobs, (struct chore){ CHORE_SWEEP_MESSAGES, "@sweep", sweep, NULL });
}

void messages_fit_providers(struct messages *messages)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct queue *queue = &messages->queues[channel];

        queue->timeout_ms =
            max_i64(queue->timeout_ms, longest_timeout_ms(messages->settings, channel));
    }
    messages->inquiry_queue.timeout_ms = messages->queues[CHANNEL_SMS].timeout_ms;
}

void messages_add_routes(struct messages *messages, struct router *router, struct list *hooks)
{
    static const struct route *const tables[] = {
        message_post_routes, message_query_routes, message_manage_routes, template_routes,
        suppression_routes,  inbox_routes,         provider_routes,       erasure_routes,
        secret_routes,       message_check_routes,
    };

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        router_add(router, tables[i], messages);
    receipts_add_hooks(messages, hooks);
}

struct list messages_read_health(struct txn *txn, const struct list *providers)
{
    struct list destinations = list_in(txn->arena);

    LIST_EACH (struct provider, provider, providers)
        list_append(&destinations, &provider->destination);
    return health_store_read(txn, &destinations);
}

static void write_counts(struct txn *txn, struct buf *out)
{
    struct list channels = counters_list(txn, MESSAGE_COUNTS, NULL);

    metrics_describe(out, "bida_messages", "gauge", "Stored messages, by state.");
    LIST_EACH (struct counts, counts, &channels) {
        for (enum message_state state = MESSAGE_QUEUED; state < MESSAGE_STATE_COUNT; state++) {
            metrics_put(out, "bida_messages",
                        LABELS("tenant", counts->tenant, "channel", counts->subject, "state",
                               message_state_names[state]),
                        (double)counts->of[state]);
        }
    }
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct messages *messages = context;
    const struct list *providers = messages->settings->providers;
    struct list healths = messages_read_health(txn, providers);

    write_counts(txn, out);
    metrics_describe(out, "bida_provider_up", "gauge",
                     "1, or 0 while a provider is resting, throttled or paused.");
    for (size_t i = 0; i < providers->count; i++) {
        const struct provider *provider = providers->items[i];
        const struct health *health = healths.items[i];

        if (!provider->is_stand_in) {
            metrics_put(out, "bida_provider_up", LABELS("provider", provider->name),
                        health->state == HEALTH_UP ? 1 : 0);
        }
    }
}

struct metrics_source messages_metrics(struct messages *messages)
{
    return (struct metrics_source){ write_metrics, messages };
}

void messages_list_event_types(struct list *types)
{
    for (int state = 0; state < MESSAGE_STATE_COUNT; state++) {
        if (message_event_types[state] != NULL)
            list_append(types, message_event_types[state]);
    }
}
