/* message.h - a message, and how its state follows from its job's. Pure; any thread.
 *
 * Each message has a job with the same id. The job has the schedule, the attempts and the key. The
 * message has the content and the recipient. The parts that can be large, an e-mail's HTML and a
 * webhook's payload, are stored as the job's payload. */
#ifndef MESSAGES_RECORDS_MESSAGE_H
#define MESSAGES_RECORDS_MESSAGE_H

#include "core/jobs/rules/job.h"
#include "messages/channels/channel.h"

#define MESSAGE_MAX_SUBJECT 998
#define MESSAGE_MAX_HTML (256 * KIB)
#define MESSAGE_MAX_PAYLOAD (256 * KIB)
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
extern const char *const message_event_types[MESSAGE_STATE_COUNT]; /* Some are NULL. */
extern const char *const message_kind_names[KIND_COUNT];

/* These are the defaults that a kind of message gives its job. */
struct kind_defaults {
    int64_t priority;
    int64_t ttl_ms;
    int64_t fallback_after_ms; /* 0: it waits for as long as it may. */
    int job_flags;
};

extern const struct kind_defaults kind_defaults[KIND_COUNT];

/* This is the wording of a message, as it is given. Any member may be absent. */
struct content {
    const char *template_name;
    const char *params;
    const char *subject;
    const char *text;
    struct slice html;
    struct slice payload; /* A webhook has this JSON. */
};

struct message {
    int64_t id;
    const char *tenant;
    enum channel_id channel;
    enum message_kind kind;
    enum message_state state;
    const char *recipient; /* It is spelt as recipient.h describes. */
    const char *reference;
    const char *topic;
    const char *only_provider; /* If it is set, no other provider may send the message. */

    /* Any of these may be NULL. A code loses all but the first once it has ended. */
    const char *template_name;
    const char *params; /* It is JSON, as params.h describes. */
    const char *subject;
    const char *body;
    const char *extras;    /* extras.h */
    const char *fallbacks; /* fallbacks.h */
    bool has_own_subject;  /* The template's subject is then not used. */
    bool is_secret;        /* bida has made its code, and never shows its content. */
    int64_t segments;      /* Only an SMS has them. They are those of its latest attempt. */

    int64_t fallback_of; /* These two link the messages of a chain. Either may be 0. */
    int64_t fell_back_to;

    int64_t after_id;        /* It must wait while this older message of its topic is sent. */
    int64_t status_query_id; /* This job asks the vendor about the latest attempt. */

    enum message_state receipt; /* It is delivered or undelivered, or 0 while there is none. */
    int64_t receipt_at;
    const char *receipt_error;
    int64_t read_at;       /* Only an inbox message can be read. */
    const char *unread_by; /* It is the recipient until then, for the index of unread messages. */

    /* These are not stored. `original` is the message as it was read. */
    struct job *job;
    const struct message *original;
};

static inline const struct channel *channel_of(const struct message *message)
{
    return channels[message->channel];
}

static inline bool message_was_accepted(enum message_state state)
{
    return state == MESSAGE_SENT || state == MESSAGE_DELIVERED || state == MESSAGE_UNDELIVERED;
}

/* Returns the state that the job alone implies, without any receipt. */
enum message_state message_state_of(const struct job *job);

/* Sets the state that its job and its receipt imply, and erases a code that has ended. */
void message_sync_state(struct message *message);

/* Returns whether it is a code that was sent or given up, and so has lost its content. */
bool message_is_erased(const struct message *message);

/* Returns whether `news` replaces `known`; either may be 0. Receipts come in any order, so
 * `delivered` outranks `undelivered`, and both outrank `sent`. */
bool receipt_outranks(enum message_state news, enum message_state known);

#endif
