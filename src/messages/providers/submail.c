/* The provider type `submail`: Submail's SMS API, version 4. */
#include "core/outbound/form.h"
#include "messages/providers/vendor.h"

struct account {
    struct endpoint endpoint;
    struct access_key key;
};

static const struct code_class classes[] = {
    { "101 102 103 104 105 106 107 108 109 110 111 113 116 119 151 152", CLASS_AUTH },
    { "903 904 905", CLASS_BALANCE },
    { "115 408 901", CLASS_RATE_LIMITED },
    { "114 251 252 253", CLASS_INVALID_RECIPIENT },
    { "117 118 120 305 306 307 401 402 403 404 405 406 407 409 420", CLASS_CONTENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "115 408", "114 253" };

static const struct setting settings[] = {
    { "appid", "The AppID of the SMS application.", SETTING_PROVIDER_TEXT(NULL) },
    { "appkey", "The AppKey of the application.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Submail's API.", SETTING_URL("https://api-v4.mysubmail.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "appid", provider);
    account->key.secret = vendor_read_secret(entry, "appkey", provider);
    return account;
}

/* The key itself is sent. Submail's hashed form fails once a clock is six seconds off. */
static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct buf form = buf_in(arena);

    (void)now_ms;
    form_add(&form, "appid", account->key.id);
    form_add(&form, "signature", account->key.secret);
    form_add(&form, "to", vendor_number(outgoing));
    form_add(&form, "tag", vendor_decimal(arena, outgoing->id));
    if (outgoing->template_id == NULL) {
        form_add(&form, "content", vendor_signed_text(outgoing));
    } else {
        form_add(&form, "project", outgoing->template_id);
        form_add(&form, "vars", params_json(arena, &outgoing->params));
    }

    list_append(&transfer->headers, FORM_CONTENT_TYPE);
    transfer->url = arena_printf(arena, "%s/sms/%s.json", account->endpoint.base,
                                 outgoing->template_id == NULL ? "send" : "xsend");
    transfer->body = buf_slice(&form);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    static const struct answer_format format = {
        .status = "/status",
        .code = "/code",
        .reason = "/msg",
        .vendor_id = "/send_id",
        .segments = "/fee",
        .accepted = "success",
        .codes = &codes,
    };

    return vendor_judge(outgoing, transfer, &format);
}

static const struct receipt_format receipt_format = {
    .message_id = "/tag",
    .vendor_id = "/send_id",
    .status = "/events",
    .code = "/report",
    .delivered = "delivered",
    .undelivered = "dropped",
    .encoding = PUSH_FORM,
    .reply = "{}",
};

static const struct inbound_format inbound_format = {
    .from = "/address",
    .text = "/content",
    .time = "/timestamp",
    .marker = "/events",
    .marker_value = "mo",
    .country = CHINA,
};

const struct provider_type submail_provider = {
    .name = "submail",
    .is_mainland_only = true,
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
    .inbound_format = &inbound_format,
};
