/* The provider type `huawei`: Huawei Cloud's SMS API, with an application's key. */
#include "core/outbound/form.h"
#include "messages/providers/vendor.h"

#define PATH "/sms/batchSendSms/v1"

/* Huawei's SDK signs a form with this in place of its hash. */
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *from;
    const char *hook_url; /* It is NULL if there are no receipts. */
};

/* The first row that has a code decides. Huawei often gives that one for a bad parameter. */
static const struct code_class classes[] = {
    { "E000000", CLASS_TRANSIENT },
    { "E00000* E00002* E00010* E00011* E000620", CLASS_AUTH },
    { "E000623 E200015", CLASS_RATE_LIMITED },
    { "E200028 E200029 E200030 E200033", CLASS_CONTENT },
    { "E000503 E200041", CLASS_PERMANENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "", "" };

static const struct setting settings[] = {
    { "app_key", "The APP_Key of the SMS application.", SETTING_PROVIDER_TEXT(NULL) },
    { "app_secret", "The APP_Secret of the application.", SETTING_PROVIDER_TEXT(NULL) },
    { "from", "The channel number of the approved signature.", SETTING_PROVIDER_TEXT(NULL) },
    { "public_url", "The URL at which Huawei reaches bida with receipts.", SETTING_URL(NULL) },
    { "url", "The application's access address.",
      SETTING_URL("https://smsapi.cn-north-4.myhuaweicloud.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "app_key", provider);
    account->key.secret = vendor_read_secret(entry, "app_secret", provider);
    account->from = vendor_read_required(entry, "from");
    account->hook_url = vendor_read_hook_url(entry, provider);
    return account;
}

static struct slice form_of(const struct account *account, const struct outgoing *outgoing)
{
    struct buf values = buf_in(outgoing->arena);
    struct buf form = buf_in(outgoing->arena);

    vendor_put_values(&values, NULL, outgoing);
    form_add(&form, "from", account->from);
    form_add(&form, "to", outgoing->to);
    form_add(&form, "templateId", outgoing->template_id);
    form_add(&form, "templateParas", outgoing->params.count == 0 ? NULL : buf_text(&values));
    form_add(&form, "signature", outgoing->provider->signature);
    form_add(&form, "statusCallback", account->hook_url);
    form_add(&form, "extend", vendor_decimal(outgoing->arena, outgoing->id));
    return buf_slice(&form);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct canonical_request request = {
        .method = "POST",
        .path = vendor_target(arena, &account->endpoint, PATH),
        .query = "",
        .headers = list_in(arena),
        .body_hash = UNSIGNED_PAYLOAD,
        .time = vendor_time(arena, "%Y%m%dT%H%M%SZ", now_ms),
    };

    params_add(&request.headers, "host", account->endpoint.url.authority);
    params_add(&request.headers, "x-sdk-date", request.time);
    params_add(&request.headers, "x-sdk-content-sha256", UNSIGNED_PAYLOAD);
    vendor_add_headers(transfer, &request.headers);
    vendor_add_header(transfer, "Authorization", huawei_sign(arena, account->key, &request));
    list_append(&transfer->headers, FORM_CONTENT_TYPE);
    transfer->url = arena_printf(arena, "%s" PATH, account->endpoint.base);
    transfer->body = form_of(account, outgoing);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct answer_format format = {
        .status = "/result/0/status",
        .reason = "/description",
        .vendor_id = "/result/0/smsMsgId",
        .segments = "/result/0/total",
        .accepted = "000000",
        .codes = &codes,
    };

    /* A request that is refused as a whole has no result for its number. */
    if (json_find_text(outgoing->arena, vendor_reply(transfer), format.status) == NULL)
        format.status = "/code";
    return vendor_judge(outgoing, transfer, &format);
}

static const struct receipt_format receipt_format = {
    .message_id = "/extend",
    .vendor_id = "/smsMsgId",
    .status = "/status",
    .code = "/status",
    .reason = "/statusDesc",
    .segments = "/total",
    .delivered = "DELIVRD",
    .undelivered = "*",
    .pending = "ACCEPTD UNKNOWN",
    .encoding = PUSH_FORM,
    .reply = "{}",
};

const struct provider_type huawei_provider = {
    .name = "huawei",
    .needs_template = true,
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
};
