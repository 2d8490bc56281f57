/* message.h - a message, and how its state follows from its job's. Pure; any thread.
 *
 * A message rides on a job of the same id. The job has the schedule, the attempts and the key; the
 * message has what is sent and to whom. What can be large is the job's payload: an e-mail's
 * HTML, or a webhook's own payload.
 */
#ifndef MESSAGES_RECORDS_MESSAGE_H
#define MESSAGES_RECORDS_MESSAGE_H

#include "core/jobs/rules/job.h"
#include "messages/channels/channel.h"

/* How many messages with one key prefix a check lists. */
#define MESSAGE_MOST_EARLIER 100

#define MESSAGE_MAX_SUBJECT 998
#define MESSAGE_MAX_HTML (256 * KIB)
#define MESSAGE_MAX_PAYLOAD (256 * KIB) /* of a webhook */
#define MESSAGE_MAX_TOPIC 255

/* The numbers of these two enums are stored. */
enum message_state {
    MESSAGE_ANY_STATE,
    MESSAGE_QUEUED,
    MESSAGE_SENT,
    MESSAGE_DELIVERED,
    MESSAGE_UNDELIVERED,
    MESSAGE_UNKNOWN,
    MESSAGE_HELD,
    MESSAGE_FAILED,
    MESSAGE_EXPIRED,
    MESSAGE_CANCELLED,
    MESSAGE_STATE_COUNT,
};

enum message_kind {
    KIND_CODE,
    KIND_NOTICE,
    KIND_PROMOTION,
    KIND_COUNT,
};

extern const char *const message_state_names[MESSAGE_STATE_COUNT];
extern const char *const message_event_types[MESSAGE_STATE_COUNT]; /* NULL where there is none */
extern const char *const message_kind_names[KIND_COUNT];

/* What a kind of message means for its job. */
struct kind_defaults {
    int64_t priority;
    int64_t ttl_ms;
    int job_flags;
};

extern const struct kind_defaults kind_defaults[KIND_COUNT];

struct message {
    int64_t id;
    const char *tenant;
    enum channel_id channel;
    enum message_kind kind;
    enum message_state state;
    const char *recipient; /* recipient.h */
    const char *reference;
    const char *topic;

    /* Any of these may be NULL. A code loses the last three once it has ended. */
    const char *template_name;
    const char *params; /* params.h */
    const char *subject;
    const char *body;
    bool has_own_subject; /* so its template's is not used */

    int64_t after_id;        /* the older message of its topic that was being sent when it came */
    int64_t status_query_id; /* the job that asks the vendor about its latest attempt */

    enum message_state receipt; /* delivered or undelivered, or 0 while there is none */
    int64_t receipt_at;
    const char *receipt_error;
    int64_t read_at;       /* in an inbox */
    const char *unread_by; /* its recipient until then, for the index of unread messages */

    /* Not stored; set by those who have read it. */
    struct job *job;
    const struct message *original;
};

static inline const struct channel *channel_of(const struct message *message)
{
    return channels[message->channel];
}

/* The state that a job implies, leaving receipts aside. */
enum message_state message_state_of(const struct job *job);

/* Takes the state that its job and its receipt imply. */
void message_sync_state(struct message *message);

/* Whether it is a code that has been sent or given up, and so has lost its words. */
bool message_is_erased(const struct message *message);

/* Whether `news` says more than `known`. Receipts come in any order, so `sent` gives way to both
 * outcomes, and `undelivered` to `delivered`. Either may be 0. */
bool receipt_outranks(enum message_state news, enum message_state known);

#endif
