/* messages.h - sending texts, as jobs with a built-in handler. It is set up on the thread that
 * starts the server, before jobs_start. */
#ifndef MESSAGES_MESSAGES_H
#define MESSAGES_MESSAGES_H

#include "messages/settings.h"

#define MESSAGE_KEY_SCOPE "@messages"

struct messages {
    const struct message_settings *settings;
    struct jobs *jobs;
    struct queue sms_queue;
};

void messages_init(struct messages *messages, const struct message_settings *settings,
                   struct jobs *jobs);

void messages_add_routes(struct messages *messages, struct router *router);
struct metrics_source messages_metrics(struct messages *messages);

/* Appends the types of event that messages make. */
void messages_list_event_types(struct list *types);

/* Signalled when the message leaves the state `queued`. */
static inline uint64_t message_topic(int64_t id)
{
    return (uint64_t)id;
}

#endif
