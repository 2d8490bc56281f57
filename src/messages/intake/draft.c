#include "messages/intake/intake.h"
#include "messages/intake/recipient_field.h"

#define MAX_TTL_MS YEAR_MS

/* A template can turn a few bytes into 64 KB, so one commit takes fewer such messages. */
#define TEMPLATE_WEIGHT 3

static void read_on_unknown(struct fields *item, struct draft *draft)
{
    static const char *const choices[] = { "retry", "hold" };
    int fallback = (draft->flags & JOB_IS_AT_MOST_ONCE) != 0;

    if (fields_choice(item, "on_unknown", choices, COUNT_OF(choices), fallback) == 1)
        draft->flags |= JOB_IS_AT_MOST_ONCE;
    else
        draft->flags &= ~JOB_IS_AT_MOST_ONCE;
}

void message_draft_read(struct message_draft *input, const struct message_settings *settings,
                        struct request *request, struct fields *item, struct slice json)
{
    struct message *message = &input->message;
    struct draft *draft = &input->draft;

    input->pointer = item->pointer;
    message->tenant = request->caller->tenant;
    message->channel = channel_read(item, DEFAULT_CHANNEL);
    message->recipient = message_read_recipient(settings, item, message->channel);
    input->content = content_read(item);
    if (input->content.template_name != NULL)
        request->op.weight += TEMPLATE_WEIGHT;
    message->topic = fields_text(item, "topic", MESSAGE_MAX_TOPIC);
    message->only_provider = fields_text(item, "provider", PROVIDER_NAME_MAX_SIZE);
    message->kind = fields_choice(item, "kind", message_kind_names, KIND_COUNT, KIND_NOTICE);
    if (message->kind == KIND_CODE && channel_of(message)->is_local)
        fields_refuse(
            item, "kind",
            "cannot be \"code\" on the channel inbox, because a code is erased once it is sent");

    const struct kind_defaults *defaults = &kind_defaults[message->kind];

    draft->priority = defaults->priority;
    draft->flags = defaults->job_flags;
    draft->ttl_ms = fields_duration(item, "ttl", 1, MAX_TTL_MS, defaults->ttl_ms);
    read_on_unknown(item, draft);
    draft_read(draft, request, item, json, MESSAGE_KEY_SCOPE);

    /* Searches use the message's reference, so its job needs none. */
    message->reference = draft->reference;
    draft->reference = NULL;
    fields_require(item, "to");
}
