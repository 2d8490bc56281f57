/* messages.h - texts, e-mails, webhooks and in-site messages, as jobs with a built-in handler.
 *
 * A message's way through the files: intake (it is worded, checked and stored), dispatch (it is
 * given to a provider), outcome (what the reply says of provider and recipient), inquiry and
 * receipts (what the vendor says later). Whenever its job ends, follow keeps it in step. */
#ifndef MESSAGES_MESSAGES_H
#define MESSAGES_MESSAGES_H

#include "core/alerts/alerts.h"
#include "messages/settings.h"

#define MESSAGE_KEY_SCOPE "@messages"

struct messages {
    const char *feature_name;
    struct message_settings *settings;
    const struct node *node;
    struct jobs *jobs;
    struct queue queues[CHANNEL_COUNT];
    struct queue status_query_queue;
};

/* Signalled when the message leaves the state `queued`. */
static inline uint64_t message_wait_key(int64_t id)
{
    return (uint64_t)id;
}

#endif
