/* The channel `webhook`. A recipient is a URL. */
#include "base/text/mask.h"
#include "core/outbound/outbound.h"
#include "messages/channels/recipient.h"

static const char *parse(struct arena *arena, const char *typed, const char *country,
                         const char **fault)
{
    (void)country;
    typed = recipient_clean(arena, typed);
    *fault = "must be a URL of up to 500 bytes that starts with http:// or https://";
    if (strlen(typed) > RECIPIENT_MAX_SIZE || !outbound_is_http_url(arena, typed))
        return NULL;
    return typed;
}

/* A URL's path and query can hold a secret. */
static const char *mask(struct arena *arena, const char *recipient)
{
    struct url url;

    if (!outbound_parse_url(arena, recipient, &url))
        return mask_phones(arena, recipient);
    return arena_printf(arena, "%s://%s/***", url.scheme, url.authority);
}

const struct channel webhook_channel = {
    .queue = "@webhook",
    .title = "webhook messages",
    .max_text = MESSAGE_MAX_TEXT,
    .marker = "://",
    .parse = parse,
    .mask = mask,
    .column_headers = (const char *const[]){ "url", NULL },
    .has_subject = true,
    .has_payload = true,
    .has_receivers = true,
};
