/* The provider type `ronglian`: the SMS API of Ronglian Yuntongxun, version 2013-12-26. */
#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/providers/vendor.h"

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *app_id;
};

static const struct code_class classes[] = {
    { "111109 111141 111181 112303 160019", CLASS_AUTH },
    { "160014", CLASS_BALANCE },
    { "160021 160022 160038 160039 160040 160041", CLASS_RATE_LIMITED },
    { "160034 160042", CLASS_INVALID_RECIPIENT },
    { "160032 160033 160035 160036 160037 160043 160046", CLASS_CONTENT },
    { "160000 160050", CLASS_TRANSIENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "*", "160034" };

static const struct setting settings[] = {
    { "account_sid", "The ACCOUNT SID of the Ronglian account.", SETTING_PROVIDER_TEXT(NULL) },
    { "auth_token", "The AUTH TOKEN of the account.", SETTING_PROVIDER_TEXT(NULL) },
    { "app_id", "The AppID of the application.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Ronglian's API.", SETTING_URL("https://app.cloopen.com:8883") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "account_sid", provider);
    account->key.secret = vendor_read_secret(entry, "auth_token", provider);
    account->app_id = vendor_read_required(entry, "app_id");
    return account;
}

static struct slice body_of(const struct account *account, const struct outgoing *outgoing)
{
    struct buf body = buf_in(outgoing->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "to", vendor_number(outgoing));
    json_put_text(&body, "appId", account->app_id);
    json_put_text(&body, "templateId", outgoing->template_id);
    vendor_put_values(&body, "datas", outgoing);
    json_end_object(&body);
    return buf_slice(&body);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    const char *sid = account->key.id;
    const char *time = vendor_time(arena, "%Y%m%d%H%M%S", now_ms + BEIJING_OFFSET_MS);
    const char *digest = crypto_md5_hex(
        arena, slice_of(arena_printf(arena, "%s%s%s", sid, account->key.secret, time)));

    vendor_add_header(transfer, "Accept", JSON_CONTENT_TYPE);
    vendor_add_header(transfer, "Content-Type", JSON_CONTENT_TYPE ";charset=utf-8");
    vendor_add_header(transfer, "Authorization",
                      base64_encode(arena, slice_of(arena_printf(arena, "%s:%s", sid, time))));
    transfer->url = arena_printf(arena, "%s/2013-12-26/Accounts/%s/SMS/TemplateSMS?sig=%s",
                                 account->endpoint.base, outbound_escape(arena, sid),
                                 text_upper(arena, digest));
    transfer->body = body_of(account, outgoing);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    static const struct answer_format format = {
        .status = "/statusCode",
        .reason = "/statusMsg",
        .vendor_id = "/templateSMS/smsMessageSid",
        .accepted = "000000",
        .codes = &codes,
    };

    return vendor_judge(outgoing, transfer, &format);
}

static const struct receipt_format receipt_format = {
    .list = "/Request",
    .vendor_id = "/content",
    .status = "/status",
    .code = "/deliverCode",
    .delivered = "0",
    .undelivered = "*",
    .reply = "{\"statusCode\":\"000000\"}",
};

static const struct inbound_format inbound_format = {
    .from = "/fromNum",
    .text = "/content",
    .marker = "/smsType",
    .marker_value = "0",
    .country = CHINA,
};

const struct provider_type ronglian_provider = {
    .name = "ronglian",
    .needs_template = true,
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
