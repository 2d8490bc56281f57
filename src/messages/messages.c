/* The handler of the SMS queue: starts each send, and keeps a message in step with its job. */
#include "messages/messages.h"

#include "engine/counters.h"
#include "jobs/events.h"
#include "messages/phone.h"
#include "messages/routes.h"
#include "messages/store.h"
#include "messages/view.h"

static void start_send(const struct messages *messages, struct lane *lane, struct txn *txn,
                       const struct message *message, const struct provider *provider)
{
    struct attempt *attempt = attempt_new(lane, txn, message->job, provider->type->send);
    struct outgoing *outgoing = arena_alloc(attempt->arena, sizeof *outgoing);

    outgoing->provider = provider;
    outgoing->id = message->id;
    outgoing->to = arena_strdup(attempt->arena, message->recipient);
    outgoing->national_to = phone_national(outgoing->to, messages->settings->default_country);
    outgoing->text = arena_strdup(attempt->arena, message->body);
    attempt->subject = outgoing;
    message->job->provider = provider->name;
}

static void start(void *context, struct lane *lane, struct txn *txn, const struct list *started)
{
    const struct messages *messages = context;
    const struct provider *provider = message_settings_provider(messages->settings, lane->tenant);
    struct list due = message_store_of_jobs(txn, started);

    LIST_EACH (struct message, message, &due) {
        struct verdict nobody = { CLASS_PERMANENT, "no provider serves this tenant", 0 };

        if (provider != NULL)
            start_send(messages, lane, txn, message, provider);
        else
            job_fail(message->job, moment_of(txn), nobody, &lane->queue->retry);
    }
}

static void announce(const struct messages *messages, struct txn *txn,
                     const struct message *message, struct list *events)
{
    const char *type = message_event_types[message->state];
    struct buf data = buf_in(txn->arena);

    if (!events_wanted(messages->jobs, message->tenant, type))
        return;
    message_view_put(&data, message, false);
    events_make(messages->jobs, txn, events,
                (struct event){ message->tenant, type, message->reference, buf_slice(&data) });
}

static void follow_jobs(void *context, struct txn *txn, const struct list *settled)
{
    const struct messages *messages = context;
    struct list changed = message_store_of_jobs(txn, settled);
    struct list events = list_in(txn->arena);

    LIST_EACH (struct message, message, &changed) {
        message_store_count(txn, message, -1);
        message_follow_job(message);
        message_store_count(txn, message, 1);
        announce(messages, txn, message, &events);
        txn_signal(txn, message_topic(message->id), 0);
    }
    message_store_write(txn, DB_UPDATE, &changed);
    jobs_save(messages->jobs, txn, &events);
}

static void prune(void *context, struct txn *txn, const struct list *pruned)
{
    struct list gone = message_store_of_jobs(txn, pruned);

    (void)context;
    LIST_EACH (struct message, message, &gone)
        message_store_count(txn, message, -1);
    message_store_write(txn, DB_DELETE, &gone);
}

static const char *state_name(const struct job *job)
{
    return message_state_names[message_state_of(job)];
}

static const struct job_handler sms_handler = {
    .noun = "message",
    .start = start,
    .settled = follow_jobs,
    .pruned = prune,
    .key_scope = MESSAGE_KEY_SCOPE,
    .state_name = state_name,
};

void messages_init(struct messages *messages, const struct message_settings *settings,
                   struct jobs *jobs)
{
    struct queue *queue = &messages->sms_queue;

    messages->settings = settings;
    messages->jobs = jobs;
    *queue = (struct queue){
        .name = SMS_QUEUE,
        .retry = settings->retry,
        .concurrency = settings->concurrency,
        .handler = &sms_handler,
        .handler_context = messages,
    };
    LIST_EACH (struct provider, provider, &settings->providers)
        queue->timeout_ms = max_i64(queue->timeout_ms, provider->timeout_ms);
    jobs_add_builtin(jobs, queue);
}

void messages_add_routes(struct messages *messages, struct router *router)
{
    router_add(router, &message_post_routes, messages);
    router_add(router, &message_query_routes, messages);
    router_add(router, &message_manage_routes, messages);
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    struct list channels = counters_list(txn, MESSAGE_COUNTS, NULL);

    (void)context;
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
