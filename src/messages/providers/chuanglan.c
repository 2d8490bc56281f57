/* The provider type `chuanglan`: the JSON API of Chuanglan (253). */
#include "base/json/write.h"
#include "messages/providers/vendor.h"

struct account {
    struct endpoint endpoint;
    struct access_key key;
};

static const struct code_class classes[] = {
    { "101 102 116 117 118 119", CLASS_AUTH },
    { "109", CLASS_BALANCE },
    { "103 110 111 120 122", CLASS_RATE_LIMITED },
    { "107", CLASS_INVALID_RECIPIENT },
    { "105 106 115 124 125", CLASS_CONTENT },
    { "104", CLASS_TRANSIENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "110 120 122", "" };

static const struct setting settings[] = {
    { "account", "The name of the API account.", SETTING_PROVIDER_TEXT(NULL) },
    { "password", "The password of the API account.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Chuanglan's API.", SETTING_URL("https://smssh1.253.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "account", provider);
    account->key.secret = vendor_read_secret(entry, "password", provider);
    return account;
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct buf body = buf_in(arena);

    (void)now_ms;
    json_begin_object(&body, NULL);
    json_put_text(&body, "account", account->key.id);
    json_put_text(&body, "password", account->key.secret);
    json_put_text(&body, "phone", vendor_number(outgoing));
    json_put_text(&body, "msg", vendor_signed_text(outgoing));
    json_put_bool(&body, "report", outgoing->provider->hook_secret != NULL);
    json_put_id(&body, "uid", outgoing->id);
    json_end_object(&body);

    vendor_add_header(transfer, "Content-Type", JSON_CONTENT_TYPE);
    transfer->url = arena_printf(arena, "%s/msg/v1/send/json", account->endpoint.base);
    transfer->body = buf_slice(&body);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    static const struct answer_format format = {
        .status = "/code",
        .reason = "/errorMsg",
        .vendor_id = "/msgId",
        .accepted = "0",
        .codes = &codes,
    };

    return vendor_judge(outgoing, transfer, &format);
}

static const struct receipt_format receipt_format = {
    .message_id = "/uid",
    .vendor_id = "/msgid",
    .status = "/status",
    .code = "/status",
    .delivered = "DELIVRD",
    .undelivered = "*",
    .pending = "UNKNOWN",
    .encoding = PUSH_QUERY,
    .reply = "{}",
};

const struct provider_type chuanglan_provider = {
    .name = "chuanglan",
    .takes_only_text = true,
    .is_mainland_only = true,
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
};
