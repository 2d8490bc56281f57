#include "messages/intake/recipient_field.h"

#include "core/api/page.h"
#include "messages/channels/recipient.h"

static const char *read_field(const struct message_settings *settings, struct fields *fields,
                              const char *name, enum channel_id channel)
{
    size_t max_size =
        channels[channel]->max_typed > 0 ? channels[channel]->max_typed : RECIPIENT_MAX_SIZE;
    const char *typed = fields_text(fields, name, max_size);
    const char *country = settings->default_country;
    const char *fault = NULL;

    if (typed == NULL)
        return NULL;

    const char *recipient = channel == ANY_CHANNEL
                                ? recipient_guess(fields->arena, typed, country, &fault)
                                : recipient_parse(fields->arena, channel, typed, country, &fault);

    if (recipient == NULL)
        fields_refuse(fields, name, "%s", fault);
    return recipient;
}

const char *message_read_recipient(const struct message_settings *settings, struct fields *fields,
                                   enum channel_id channel)
{
    return read_field(settings, fields, "to", channel);
}

/* In a query string an unescaped "+" arrives as a space, and without it +1 415... would be read as
 * a Chinese number. */
static void restore_plus(struct fields *query, const char *name)
{
    for (size_t i = 0; i < query->present_count; i++) {
        struct field *field = &query->present[i];

        if (slice_is(field->name, name) && field->value.data[1] == ' ') {
            const char *rest = arena_text(query->arena, field->value) + strlen("\" ");

            field->value = slice_of(arena_printf(query->arena, "\"+%s", rest));
        }
    }
}

const char *message_query_recipient(const struct message_settings *settings, struct fields *query,
                                    enum channel_id channel)
{
    restore_plus(query, "to");
    page_refuse_empty(query, "to");
    return message_read_recipient(settings, query, channel);
}

const char *message_query_sender(const struct message_settings *settings, struct fields *query)
{
    restore_plus(query, "from");
    page_refuse_empty(query, "from");
    return read_field(settings, query, "from", ANY_CHANNEL);
}
