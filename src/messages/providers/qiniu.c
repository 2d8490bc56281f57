/* The provider type `qiniu`: Qiniu's SMS API. */
#include "base/json/write.h"
#include "messages/providers/vendor.h"

/* Qiniu's other services throttle with this status. */
#define STATUS_TOO_FREQUENT 573

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *signature_id; /* It may be NULL. */
};

/* The spellings are Qiniu's. */
static const struct code_class classes[] = {
    { "ServerInternalError", CLASS_TRANSIENT },
    { "AccountBalanceNotEnough", CLASS_BALANCE },
    { "FreezedUserError InactivatedUse*Error AccountNeedCertified BadToken", CLASS_AUTH },
    { "InvalidQueryValue MalformedJSON NotFoundError", CLASS_PERMANENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "", "" };

static const struct setting settings[] = {
    { "access_key", "The access key of the Qiniu account.", SETTING_PROVIDER_TEXT(NULL) },
    { "secret_key", "The secret key of the Qiniu account.", SETTING_PROVIDER_TEXT(NULL) },
    { "signature_id", "The id of the approved SMS signature.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Qiniu's API.", SETTING_URL("https://sms.qiniuapi.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "access_key", provider);
    account->key.secret = vendor_read_secret(entry, "secret_key", provider);
    account->signature_id = setting_text(entry, "signature_id");
    return account;
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    const struct endpoint *endpoint = &account->endpoint;
    struct arena *arena = outgoing->arena;
    const char *path = vendor_is_abroad(outgoing) ? "/v1/message/oversea" : "/v1/message/single";
    struct buf body = buf_in(arena);

    (void)now_ms;
    json_begin_object(&body, NULL);
    if (account->signature_id != NULL)
        json_put_text(&body, "signature_id", account->signature_id);
    json_put_text(&body, "template_id", outgoing->template_id);
    json_put_text(&body, "mobile", vendor_number(outgoing));
    params_put(&body, "parameters", &outgoing->params);
    json_put_id(&body, "seq", outgoing->id);
    json_end_object(&body);

    const struct qiniu_request request = {
        .method = "POST",
        .target = vendor_target(arena, endpoint, path),
        .host = endpoint->url.authority,
        .content_type = JSON_CONTENT_TYPE,
        .body = buf_slice(&body),
    };

    vendor_add_header(transfer, "Host", request.host);
    vendor_add_header(transfer, "Content-Type", request.content_type);
    vendor_add_header(transfer, "Authorization", qiniu_sign(arena, account->key, &request));
    transfer->url = arena_printf(arena, "%s%s", endpoint->base, path);
    transfer->body = request.body;
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    const char *id = json_find_text(arena, reply, "/message_id");

    if (id == NULL)
        id = json_find_text(arena, reply, "/job_id");
    if (status_is_success(transfer->status) && id != NULL) {
        outgoing->vendor_id = id;
        return (struct verdict){ .class = CLASS_NONE };
    }

    struct verdict verdict =
        vendor_refusal(outgoing, transfer, &codes, json_find_text(arena, reply, "/error"),
                       json_find_text(arena, reply, "/message"));

    if (transfer->status == STATUS_TOO_FREQUENT) {
        verdict.class = CLASS_RATE_LIMITED;
        verdict.blame = BLAME_ACCOUNT;
    }
    return verdict;
}

static const struct receipt_format receipt_format = {
    .list = "/items",
    .message_id = "/seq",
    .vendor_id = "/message_id",
    .status = "/status",
    .delivered = "DELIVRD",
    .undelivered = "FAIL*",
    .code = "/error",
    .reply = "{}",
};

const struct provider_type qiniu_provider = {
    .name = "qiniu",
    .needs_template = true,
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
};
