/* messages.h - texts, e-mails, webhooks and in-site messages, as jobs with a built-in handler. It
 * is set up on the thread that starts the server, before jobs_start.
 *
 * A message's way through the files: intake (it is worded, checked and stored), dispatch (it is
 * given to a provider), outcome (what the reply says of provider and recipient), inquiry and
 * receipts (what the vendor says later). Whenever its job ends, follow keeps it in step. */
#ifndef MESSAGES_MESSAGES_H
#define MESSAGES_MESSAGES_H

#include "alerts/alerts.h"
#include "messages/settings.h"

#define MESSAGE_KEY_SCOPE "@messages"

struct messages {
    const struct message_settings *settings;
    struct jobs *jobs;
    const struct alerts *alerts;
    struct queue queues[CHANNEL_COUNT];
    struct queue inquiry_queue;

    /* Set before jobs_start. Takes a recipient off up to `limit` parcels, and returns how many. */
    int64_t (*erase_from_parcels)(struct txn *txn, const char *tenant, const char *recipient,
                                  size_t limit);
    struct list trace_searches; /* of struct trace_search; also filled before jobs_start */
};

void messages_init(struct messages *messages, const struct message_settings *settings,
                   struct jobs *jobs, const struct alerts *alerts);

/* Once the providers are renewed: makes leases long enough for the slowest of them. */
void messages_fit_providers(struct messages *messages);

/* `hooks` is the context of hook_routes, and gets one for each provider that takes receipts. */
void messages_add_routes(struct messages *messages, struct router *router, struct list *hooks);

struct metrics_source messages_metrics(struct messages *messages);

/* On an engine thread: a struct health for each of `providers`, in order. */
struct list messages_read_health(struct txn *txn, const struct list *providers);

/* Appends the types of event that messages make. */
void messages_list_event_types(struct list *types);

/* Signalled when the message leaves the state `queued`. */
static inline uint64_t message_topic(int64_t id)
{
    return (uint64_t)id;
}

#endif
