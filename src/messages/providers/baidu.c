/* The provider type `baidu`: Baidu AI Cloud's SMS API, version 3. */
#include "base/crypto.h"
#include "base/json/write.h"
#include "messages/providers/vendor.h"

#define PATH "/api/v3/sendsms"
#define CLIENT_TOKEN_SIZE 32

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *signature_id;
};

/* These are the codes of all Baidu's services. Those that are particular to sends are not known. */
static const struct code_class classes[] = {
    { "SignatureDoesNotMatch InvalidAccessKeyId InvalidHTTPAuthHeader AccessDenied RequestExpired "
      "OptInRequired",
      CLASS_AUTH },
    { "InternalError", CLASS_TRANSIENT },
    { "MalformedJSON InappropriateJSON InvalidHTTPRequest", CLASS_PERMANENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "", "" };

static const struct setting settings[] = {
    { "access_key", "The Access Key of the Baidu account.", SETTING_PROVIDER_TEXT(NULL) },
    { "secret_key", "The Secret Key of the account.", SETTING_PROVIDER_TEXT(NULL) },
    { "signature_id", "The id of the approved SMS signature.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Baidu's API.", SETTING_URL("https://smsv3.bj.baidubce.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "access_key", provider);
    account->key.secret = vendor_read_secret(entry, "secret_key", provider);
    account->signature_id = vendor_read_required(entry, "signature_id");
    return account;
}

static struct slice body_of(const struct account *account, const struct outgoing *outgoing)
{
    struct buf body = buf_in(outgoing->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "mobile", vendor_number(outgoing));
    json_put_text(&body, "template", outgoing->template_id);
    json_put_text(&body, "signatureId", account->signature_id);
    params_put(&body, "contentVar", &outgoing->params);
    json_put_id(&body, "custom", outgoing->id);
    json_end_object(&body);
    return buf_slice(&body);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct slice body = body_of(account, outgoing);

    /* A resend has the same token, so that Baidu can drop it. An edited message has another. */
    struct canonical_request request = {
        .method = "POST",
        .path = vendor_target(arena, &account->endpoint, PATH),
        .query = arena_printf(arena, "clientToken=%.*s", CLIENT_TOKEN_SIZE,
                              crypto_sha256_hex(arena, body)),
        .headers = list_in(arena),
        .time = vendor_time(arena, "%Y-%m-%dT%H:%M:%SZ", now_ms),
    };

    params_add(&request.headers, "host", account->endpoint.url.authority);
    params_add(&request.headers, "x-bce-date", request.time);
    vendor_add_headers(transfer, &request.headers);
    vendor_add_header(transfer, "Content-Type", JSON_CONTENT_TYPE);
    vendor_add_header(transfer, "Authorization", baidu_sign(arena, account->key, &request));
    transfer->url = arena_printf(arena, "%s" PATH "?%s", account->endpoint.base, request.query);
    transfer->body = body;
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct answer_format format = {
        .status = "/data/0/code",
        .reason = "/message",
        .vendor_id = "/data/0/messageId",
        .accepted = "1000",
        .codes = &codes,
    };

    /* A request that is refused as a whole has no result for its number. */
    if (json_find_text(outgoing->arena, vendor_reply(transfer), format.status) == NULL)
        format.status = "/code";
    return vendor_judge(outgoing, transfer, &format);
}

static const struct receipt_format receipt_format = {
    .message_id = "/custom",
    .vendor_id = "/messageId",
    .status = "/code",
    .code = "/carrierCode",
    .segments = "/segmentCount",
    .delivered = "0",
    .undelivered = "2",
    .reply = "{}",
};

const struct provider_type baidu_provider = {
    .name = "baidu",
    .needs_template = true,
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
};
