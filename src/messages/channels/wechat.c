/* The channel `wechat`. A recipient is an openid, which belongs to one account or mini program. */
#include "base/buf.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"

#define OPENID_MAX_SIZE 128
#define SHOWN_SIZE 6

static const char *parse(struct arena *arena, const char *typed, const char *country,
                         const char **fault)
{
    const char *openid = recipient_clean(arena, typed);

    (void)country;
    *fault = "must be an openid: up to 128 letters, digits, - and _";
    if (openid[strspn(openid, "+0123456789")] == '\0') {
        *fault = "must be an openid; WeChat cannot send to a phone number";
        return NULL;
    }
    return text_is_name(openid, OPENID_MAX_SIZE, "-_") ? openid : NULL;
}

/* The openids of one account start alike, so it is their end that tells them apart. */
static const char *mask(struct arena *arena, const char *openid)
{
    size_t size = strlen(openid);

    return arena_printf(arena, "***%s", openid + size - min_size(size / 2, SHOWN_SIZE));
}

const struct channel wechat_channel = {
    .queue = "@wechat",
    .title = "WeChat messages",
    .label = "WeChat",
    .max_text = 8 * KIB,
    .prefix = "wechat:",
    .parse = parse,
    .mask = mask,
    .column_headers = (const char *const[]){ "openid", "wechat", "微信", NULL },
    .has_link = true,
    .has_typed_values = true,
    .has_vendor_templates = true,
};
