/* The provider type `volcengine`: Volcengine's SMS API, version 2020-01-01. */
#include "base/crypto.h"
#include "base/json/write.h"
#include "messages/providers/vendor.h"

#define QUERY "Action=SendSms&Version=2020-01-01"

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *sms_account;
    const char *sign_name;
    const char *region;
};

static const struct code_class classes[] = {
    { "RE:0000 RE:0001 RE:0002 RE:0003 RE:0004 RE:0007 SignatureDoesNotMatch InvalidAccessKey* "
      "InvalidTimestamp AccessDenied",
      CLASS_AUTH },
    { "RE:0010", CLASS_BALANCE },
    { "RE:0013 FlowLimitExceeded", CLASS_RATE_LIMITED },
    { "RE:0005", CLASS_CONTENT },
    { "RE:0006", CLASS_INVALID_RECIPIENT },
    { "RE:0009 RE:0011 RE:0012 ZJ10200", CLASS_PERMANENT },
    { "RE:0500", CLASS_TRANSIENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "", "" };

static const struct setting settings[] = {
    { "access_key_id", "The id of the Volcengine access key.", SETTING_PROVIDER_TEXT(NULL) },
    { "secret_access_key", "The secret of the access key.", SETTING_PROVIDER_TEXT(NULL) },
    { "sms_account", "The id of the message group.", SETTING_PROVIDER_TEXT(NULL) },
    { "sign_name", "The SMS signature that Volcengine approved.", SETTING_PROVIDER_TEXT(NULL) },
    { "region", "The Volcengine region.", SETTING_PROVIDER_TEXT("cn-north-1") },
    { "url", "The address of Volcengine's API.", SETTING_URL("https://sms.volcengineapi.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "access_key_id", provider);
    account->key.secret = vendor_read_secret(entry, "secret_access_key", provider);
    account->sms_account = vendor_read_required(entry, "sms_account");
    account->sign_name = vendor_read_required(entry, "sign_name");
    account->region = vendor_read_required(entry, "region");
    provider->signature = account->sign_name;
    return account;
}

static struct slice body_of(const struct account *account, const struct outgoing *outgoing)
{
    struct buf body = buf_in(outgoing->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "SmsAccount", account->sms_account);
    json_put_text(&body, "Sign", account->sign_name);
    json_put_text(&body, "TemplateID", outgoing->template_id);
    json_put_text(&body, "TemplateParam", params_json(outgoing->arena, &outgoing->params));
    json_put_text(&body, "PhoneNumbers", vendor_number(outgoing));
    json_put_id(&body, "Tag", outgoing->id);
    json_end_object(&body);
    return buf_slice(&body);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct slice body = body_of(account, outgoing);
    struct canonical_request request = {
        .method = "POST",
        .path = vendor_target(arena, &account->endpoint, "/"),
        .query = QUERY,
        .headers = list_in(arena),
        .body_hash = crypto_sha256_hex(arena, body),
        .time = vendor_time(arena, "%Y%m%dT%H%M%SZ", now_ms),
    };

    params_add(&request.headers, "content-type", JSON_CONTENT_TYPE);
    params_add(&request.headers, "host", account->endpoint.url.authority);
    params_add(&request.headers, "x-content-sha256", request.body_hash);
    params_add(&request.headers, "x-date", request.time);
    vendor_add_headers(transfer, &request.headers);
    vendor_add_header(transfer, "Authorization",
                      volcengine_sign(arena, account->key, account->region, &request));
    transfer->url = arena_printf(arena, "%s/?" QUERY, account->endpoint.base);
    transfer->body = body;
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    const char *code = json_find_text(arena, reply, "/ResponseMetadata/Error/Code");
    const char *id = json_find_text(arena, reply, "/Result/MessageID/0");

    if (code != NULL || id == NULL) {
        return vendor_refusal(outgoing, transfer, &codes, code,
                              json_find_text(arena, reply, "/ResponseMetadata/Error/Message"));
    }
    outgoing->vendor_id = id;
    return (struct verdict){ .class = CLASS_NONE };
}

static const struct receipt_format receipt_format = {
    .message_id = "/ext",
    .vendor_id = "/message_id",
    .status = "/status_code",
    .code = "/status_code",
    .reason = "/description",
    .segments = "/msg_count",
    .delivered = "0",
    .undelivered = "*",
    .reply = "{}",
};

const struct provider_type volcengine_provider = {
    .name = "volcengine",
    .needs_template = true,
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
};
