/* message.h - a message, and how its state follows from its job's. Pure; any thread.
 *
 * A message rides on a job of the same id. The job has the schedule, the attempts and the key; the
 * message has what is sent and to whom. */
#ifndef MESSAGES_MESSAGE_H
#define MESSAGES_MESSAGE_H

#include "jobs/job.h"

#define SMS_QUEUE "@sms"
#define MESSAGE_MAX_TEXT (8 * KIB)

/* The numbers of these three enums are stored. */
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

enum channel {
    CHANNEL_SMS,
    CHANNEL_COUNT,
};

extern const char *const message_state_names[MESSAGE_STATE_COUNT];
extern const char *const message_event_types[MESSAGE_STATE_COUNT]; /* NULL where there is none */
extern const char *const message_kind_names[KIND_COUNT];
extern const char *const channel_names[CHANNEL_COUNT];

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
    enum channel channel;
    enum message_kind kind;
    enum message_state state;
    const char *recipient;
    const char *reference;
    const char *body; /* NULL once erased */

    struct job *job; /* not stored; set by those who have read it */
};

enum message_state message_state_of(const struct job *job);

/* Takes the state that its job implies. A code loses its text once it is sent or given up. */
void message_follow_job(struct message *message);

#endif
