#include "base/text/text.h"
#include "messages/intake/intake.h"
#include "messages/intake/recipient_field.h"
#include "messages/records/fallbacks.h"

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

static void refuse_local_code(struct fields *item, const char *name, const struct message *message)
{
    if (message->kind == KIND_CODE && channel_of(message)->is_local)
        fields_refuse(
            item, name,
            "cannot be \"code\" on the channel inbox, because a code is erased once it is sent");
}

/* These are the fallbacks of one message, as they are being read. */
struct chain {
    const struct message_settings *settings;
    struct message_draft *first;
    const struct extras *first_extras;
    struct list fallbacks;
};

/* A fallback gets what it leaves out from the first message, as far as its channel can use that. */
static void inherit(const struct chain *chain, const struct channel *channel,
                    struct content *content, struct extras *extras)
{
    const struct content *first = &chain->first->content;
    bool has_own_wording = content->template_name != NULL || content->text != NULL ||
                           content->html.data != NULL || content->payload.data != NULL;

    if (channel->has_subject && content->template_name == NULL)
        content->subject = text_or(content->subject, first->subject);
    if (channel->has_link)
        extras->link = text_or(extras->link, chain->first_extras->link);

    if (!has_own_wording) {
        content->template_name = first->template_name;
        content->text = first->text;
        content->html = channel->has_html ? first->html : NO_SLICE;
        content->payload = channel->has_payload ? first->payload : NO_SLICE;
        if (channel->has_attachments && extras->attachments.count == 0)
            extras->attachments = chain->first_extras->attachments;
    }
    if (content->template_name != NULL || (channel->has_payload && !has_own_wording))
        content->params = text_or(content->params, first->params);
}

static void read_fallback(struct fields *entry, void *context)
{
    struct chain *chain = context;
    struct fallback *fallback = arena_alloc(entry->arena, sizeof *fallback);
    struct message message = chain->first->message;

    message.channel = channel_read(entry, DEFAULT_CHANNEL);
    refuse_local_code(entry, "channel", &message);

    struct extras extras = extra_fields_read(entry, &message, &chain->first->attached_bytes);

    fallback->recipient = message_read_recipient(chain->settings, entry, message.channel);
    fallback->only_provider = fields_text(entry, "provider", PROVIDER_NAME_MAX_SIZE);
    fallback->after_ms = fields_duration(entry, "fallback_after", 1, FALLBACK_MAX_WAIT_MS, 0);
    fallback->content = content_read(entry);
    inherit(chain, channel_of(&message), &fallback->content, &extras);
    fallback->extras = extras_write(&extras);

    fields_require(entry, "to");
    if (chain->first->draft.ttl_ms != 0 && fallback->after_ms >= chain->first->draft.ttl_ms)
        fields_refuse(
            entry, "fallback_after",
            "must be shorter than the message's ttl, which for a code is 5 minutes by default");
    if (chain->fallbacks.count == MESSAGE_MAX_FALLBACKS)
        fields_refuse(entry, "to", "exceeds the limit of %d fallbacks", MESSAGE_MAX_FALLBACKS);
    list_append(&chain->fallbacks, fallback);
}

static void read_extras_and_fallbacks(struct message_draft *input,
                                      const struct message_settings *settings, struct fields *item)
{
    input->attached_bytes = map_in(item->arena);

    struct extras extras = extra_fields_read(item, &input->message, &input->attached_bytes);
    struct chain chain = { settings, input, &extras, list_in(item->arena) };

    fields_each(item, "fallback", read_fallback, &chain);
    if (!fields_ok(item))
        return;

    input->message.extras = extras_write(&extras);
    input->message.fallbacks = fallbacks_write(&chain.fallbacks);
    if (chain.fallbacks.count > 0)
        input->draft.flags |= JOB_HAS_FALLBACK;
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
    refuse_local_code(item, "kind", message);

    const struct kind_defaults *defaults = &kind_defaults[message->kind];

    draft->priority = defaults->priority;
    draft->flags = defaults->job_flags;
    draft->ttl_ms = fields_duration(item, "ttl", 1, MAX_TTL_MS, defaults->ttl_ms);
    read_on_unknown(item, draft);
    read_extras_and_fallbacks(input, settings, item);
    draft_read(draft, request, item, json, MESSAGE_KEY_SCOPE);

    /* Searches use the message's reference, so its job needs none. */
    message->reference = draft->reference;
    draft->reference = NULL;
    fields_require(item, "to");
}
