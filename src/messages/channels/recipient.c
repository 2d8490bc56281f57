#include "messages/channels/recipient.h"

#include <ctype.h>

#include "base/text/mask.h"
#include "base/text/text.h"
#include "messages/channels/phone.h"

static bool has_prefix(const struct channel *channel, const char *recipient)
{
    return channel->prefix != NULL && text_starts_with(recipient, channel->prefix);
}

static const char *without_prefix(const struct channel *channel, const char *recipient)
{
    return has_prefix(channel, recipient) ? recipient + strlen(channel->prefix) : recipient;
}

const char *recipient_parse(struct arena *arena, enum channel_id id, const char *typed,
                            const char *country, const char **fault)
{
    const struct channel *channel = channels[id];
    const char *parsed = channel->parse(arena, without_prefix(channel, typed), country, fault);

    if (parsed == NULL || channel->prefix == NULL)
        return parsed;
    return arena_printf(arena, "%s%s", channel->prefix, parsed);
}

/* Later rows are tried first, because a user's id can hold a URL, and a URL can hold an @. */
enum channel_id recipient_channel(const char *recipient)
{
    for (int id = CHANNEL_COUNT - 1; id >= 0; id--) {
        const struct channel *channel = channels[id];

        if (has_prefix(channel, recipient) ||
            (channel->marker != NULL && strstr(recipient, channel->marker) != NULL))
            return id;
    }
    return DEFAULT_CHANNEL;
}

struct list recipient_spellings(struct arena *arena, const char *recipient)
{
    if (channel_of_recipient(recipient)->has_phone_numbers)
        return phone_stored_spellings(arena, recipient);
    return list_of(arena, recipient);
}

const char *recipient_guess(struct arena *arena, const char *typed, const char *country,
                            const char **fault)
{
    enum channel_id channel = recipient_channel(typed);

    if (!text_is_utf8(slice_of(typed))) {
        *fault = "must be UTF-8";
        return NULL;
    }
    if (channels[channel]->has_phone_numbers && isalpha((unsigned char)*typed)) {
        *fault =
            "must be a phone number, an e-mail address, a URL, inbox: and a user's id, or wechat: "
            "and an openid";
        return NULL;
    }
    return recipient_parse(arena, channel, typed, country, fault);
}

const char *recipient_shown(struct arena *arena, const char *recipient, bool is_masked)
{
    const struct channel *channel = channel_of_recipient(recipient);

    recipient = without_prefix(channel, recipient);
    if (!is_masked)
        return recipient;
    return channel->mask != NULL ? channel->mask(arena, recipient) : mask_phones(arena, recipient);
}

const char *recipient_clean(struct arena *arena, const char *typed)
{
    return arena_text(arena, text_trim(slice_of(text_visible(arena, typed))));
}
