#include "messages/records/message.h"

const char *const message_state_names[MESSAGE_STATE_COUNT] = {
    [MESSAGE_QUEUED] = "queued",       [MESSAGE_SENT] = "sent",
    [MESSAGE_DELIVERED] = "delivered", [MESSAGE_UNDELIVERED] = "undelivered",
    [MESSAGE_UNKNOWN] = "unknown",     [MESSAGE_HELD] = "held",
    [MESSAGE_FAILED] = "failed",       [MESSAGE_EXPIRED] = "expired",
    [MESSAGE_CANCELLED] = "cancelled",
};

const char *const message_event_types[MESSAGE_STATE_COUNT] = {
    [MESSAGE_SENT] = "message.sent",           [MESSAGE_UNKNOWN] = "message.unknown",
    [MESSAGE_HELD] = "message.held",           [MESSAGE_FAILED] = "message.failed",
    [MESSAGE_EXPIRED] = "message.expired",     [MESSAGE_CANCELLED] = "message.cancelled",
    [MESSAGE_DELIVERED] = "message.delivered", [MESSAGE_UNDELIVERED] = "message.undelivered",
};

const char *const message_kind_names[KIND_COUNT] = {
    [KIND_CODE] = "code",
    [KIND_NOTICE] = "notice",
    [KIND_PROMOTION] = "promotion",
};

const struct kind_defaults kind_defaults[KIND_COUNT] = {
    [KIND_CODE] = { .priority = 10,
                    .ttl_ms = 5 * MINUTE_MS,
                    .fallback_after_ms = 30 * SECOND_MS,
                    .job_flags = JOB_IS_SINGLE_USE },
    [KIND_NOTICE] = { .priority = 20, .fallback_after_ms = 15 * MINUTE_MS },
    [KIND_PROMOTION] = { .priority = 30, .job_flags = JOB_IS_AT_MOST_ONCE },
};

enum message_state message_state_of(const struct job *job)
{
    switch (job->state) {
    case JOB_SUCCEEDED:
        return MESSAGE_SENT;
    case JOB_CANCELLED:
        return job->ended_by == ENDED_BY_DEADLINE ? MESSAGE_EXPIRED : MESSAGE_CANCELLED;
    case JOB_FAILED:
        if (job->error_class == CLASS_UNKNOWN)
            return MESSAGE_UNKNOWN;
        return job->error_class == CLASS_CONTENT ? MESSAGE_HELD : MESSAGE_FAILED;
    default:
        return MESSAGE_QUEUED;
    }
}

void message_sync_state(struct message *message)
{
    message->state = message_state_of(message->job);
    if (message->state == MESSAGE_SENT && message->receipt != MESSAGE_ANY_STATE)
        message->state = message->receipt;
    if (message_is_erased(message)) {
        message->params = NULL;
        message->subject = NULL;
        message->has_own_subject = false;
        message->body = NULL;
        message->extras = NULL;
        message->fallbacks = NULL;
    }
}

bool message_is_erased(const struct message *message)
{
    return message->kind == KIND_CODE && message->state != MESSAGE_QUEUED;
}

bool receipt_outranks(enum message_state news, enum message_state known)
{
    static const int ranks[MESSAGE_STATE_COUNT] = {
        [MESSAGE_SENT] = 1,
        [MESSAGE_UNDELIVERED] = 2,
        [MESSAGE_DELIVERED] = 3,
    };

    return ranks[news] > ranks[known];
}
