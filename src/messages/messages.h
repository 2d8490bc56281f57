/* messages.h - messages on every channel, as jobs with a built-in handler.
 *
 * intake/ renders, checks and stores a new message. delivery/ gives it to a provider, and applies
 * the reply and the receipts. The struct is set up at the start; then any thread may read it. */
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
    struct queue fallback_timer_queue;

    /* Stores the next message of each chain. Each of `given_up` still has its `fallbacks`, and has
     * the new id as its `fell_back_to`. This is how delivery/ reaches intake/, which is above it.
     */
    void (*add_fallbacks)(const struct messages *messages, struct txn *txn,
                          const struct list *given_up);

    /* Whoever makes secret messages sets this, and learns of each change of their states. */
    void (*secret_changed)(struct txn *txn, const struct message *message);
};

/* This key is signalled when the message leaves the state `queued`. */
static inline uint64_t message_wait_key(int64_t id)
{
    return (uint64_t)id;
}

/* Stops messages that bida has just made for a cause from before a restore, as it may have sent the
 * same ones in the lost span. They become unknown. Engine threads only. */
void messages_stop_as_restored(const struct messages *messages, struct txn *txn,
                               struct db_args ids);

#endif
