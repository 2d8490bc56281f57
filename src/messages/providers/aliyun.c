/* The provider type `aliyun`: Alibaba Cloud's SMS API, version 2017-05-25. */
#include "base/crypto.h"
#include "base/text/text.h"
#include "messages/channels/phone.h"
#include "messages/providers/vendor.h"

#define PAGE_SIZE 50

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *sign_name;
};

static const struct code_class classes[] = {
    { "isp.SYSTEM_ERROR SignatureNonceUsed", CLASS_TRANSIENT },
    { "*Throttling* isv.DAY_LIMIT_CONTROL isv.MONTH_LIMIT_CONTROL isv.BUSINESS_LIMIT_CONTROL",
      CLASS_RATE_LIMITED },
    { "isv.OUT_OF_SERVICE isv.AMOUNT_NOT_ENOUGH", CLASS_BALANCE },
    { "isp.RAM_PERMISSION_DENY isv.ACCOUNT_NOT_EXISTS isv.ACCOUNT_ABNORMAL isv.DENY_IP_RANGE "
      "isv.PRODUCT_UN_SUBSCRIPT isv.PRODUCT_UNSUBSCRIBE isv.SECURITY_FROZEN_ACCOUNT "
      "SignatureDoesNotMatch InvalidAccessKeyId* InvalidTimeStamp*",
      CLASS_AUTH },

    /* The SMS signature is a setting of the provider, so the message is not at fault. */
    { "isv.SMS_SIGN_ILLEGAL isv.SIGN_STATE_ILLEGAL isv.SMS_SIGNATURE_ILLEGAL "
      "isv.SMS_SIGN_EMOJI_ILLEGAL",
      CLASS_AUTH },
    { "isv.MOBILE_NUMBER_ILLEGAL isv.CUSTOMER_REFUSED", CLASS_INVALID_RECIPIENT },
    { "isv.SMS_CONTENT_ILLEGAL isv.SMS_SIGNATURE_SCENE_ILLEGAL isv.SMS_TEMPLATE_ILLEGAL "
      "*template_parameter_count_illegal *PARAMS_ILLEGAL "
      "isv.TEMPLATE_MISSING_PARAMETERS isv.INVALID_JSON_PARAM "
      "isv.PARAM_LENGTH_LIMIT isv.PARAM_NOT_SUPPORT_URL isv.BLACK_KEY_CONTROL_LIMIT "
      "isv.SMS_TEST_*",
      CLASS_CONTENT },
    { "isv.EXTEND_CODE_ERROR isv.DOMESTIC_NUMBER_NOT_SUPPORTED isv.INVALID_PARAMETERS "
      "isv.MOBILE_COUNT_OVER_LIMIT InvalidVersion InvalidAction.NotFound",
      CLASS_PERMANENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "isv.BUSINESS_LIMIT_CONTROL",
                                            "isv.CUSTOMER_REFUSED" };

static const struct setting settings[] = {
    { "access_key_id", "The id of the Aliyun access key.", SETTING_PROVIDER_TEXT(NULL) },
    { "access_key_secret", "The secret of the access key.", SETTING_PROVIDER_TEXT(NULL) },
    { "sign_name", "The SMS signature that Aliyun approved.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Aliyun's API.", SETTING_URL("https://dysmsapi.aliyuncs.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "access_key_id", provider);
    account->key.secret = vendor_read_secret(entry, "access_key_secret", provider);
    account->sign_name = vendor_read_required(entry, "sign_name");
    provider->signature = account->sign_name;
    return account;
}

/* Aliyun takes a foreign number as bare digits, so +1 381 234 5678 looks like a Chinese one. */
static bool may_misread_number(const char *number)
{
    return text_starts_with(number, "+1") && number[2] >= '3';
}

static void compose_call(const struct account *account, const char *action, struct list params,
                         int64_t now_ms, struct transfer *transfer)
{
    struct arena *arena = params.arena;
    const struct endpoint *endpoint = &account->endpoint;
    struct aliyun_request request = { endpoint->url.path, params, list_in(arena) };
    uint64_t nonce[] = { crypto_random(), crypto_random() };

    params_add(&request.headers, "host", endpoint->url.authority);
    params_add(&request.headers, "x-acs-action", action);
    params_add(&request.headers, "x-acs-version", "2017-05-25");
    params_add(&request.headers, "x-acs-date", vendor_time(arena, "%Y-%m-%dT%H:%M:%SZ", now_ms));
    params_add(&request.headers, "x-acs-signature-nonce",
               hex_encode(arena, (struct slice){ (const char *)nonce, sizeof nonce }));
    params_add(&request.headers, "x-acs-content-sha256", crypto_sha256_hex(arena, slice_of("")));

    vendor_add_headers(transfer, &request.headers);
    vendor_add_header(transfer, "Authorization", aliyun_sign(arena, account->key, &request));
    vendor_add_header(transfer, "Accept", JSON_CONTENT_TYPE);
    list_append(&transfer->headers, "Content-Type:"); /* libcurl's default would need signing. */

    transfer->url = arena_printf(arena, "%s?%s", endpoint->base, aliyun_query(arena, &params));
    transfer->body = slice_of("");
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct list params = list_in(outgoing->arena);

    params_add(&params, "PhoneNumbers", phone_national(outgoing->to, CHINA));
    params_add(&params, "SignName", account->sign_name);
    params_add(&params, "TemplateCode", outgoing->template_id);
    params_add(&params, "OutId", vendor_decimal(outgoing->arena, outgoing->id));
    if (outgoing->params.count > 0)
        params_add(&params, "TemplateParam", params_json(outgoing->arena, &outgoing->params));
    compose_call(account, "SendSms", params, now_ms, transfer);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    const char *code = json_find_text(arena, reply, "/Code");

    if (!text_is(code, "OK")) {
        return vendor_refusal(outgoing, transfer, &codes, code,
                              json_find_text(arena, reply, "/Message"));
    }
    outgoing->vendor_id = json_find_text(arena, reply, "/BizId");
    return (struct verdict){ .class = CLASS_NONE };
}

static const struct receipt_format receipt_format = {
    .message_id = "/out_id",
    .vendor_id = "/biz_id",
    .status = "/success",
    .delivered = "true 1",
    .undelivered = "false 0",
    .code = "/err_code",
    .reason = "/err_msg",
    .segments = "/sms_size",
    .reply = "{\"code\":0,\"msg\":\"ok\"}",
};

static const struct inbound_format inbound_format = {
    .from = "/phone_number",
    .text = "/content",
    .vendor_id = "/sequence_id",
    .time = "/send_time",
    .country = CHINA,
};

/* Aliyun files a send under its date in Beijing. */
static const char *filing_date(struct arena *arena, int64_t at_ms)
{
    return vendor_time(arena, "%Y%m%d", at_ms + BEIJING_OFFSET_MS);
}

static void compose_query(const struct status_query *query, int64_t now_ms,
                          struct transfer *transfer)
{
    struct list params = list_in(query->arena);

    params_add(&params, "PhoneNumber", phone_national(query->to, CHINA));
    params_add(&params, "SendDate", filing_date(query->arena, query->started_at));
    params_add(&params, "PageSize", vendor_decimal(query->arena, PAGE_SIZE));
    params_add(&params, "CurrentPage", "1");
    compose_call(query->provider->details, "QuerySendDetails", params, now_ms, transfer);
}

static void read_query_reply(struct status_query *query, const struct transfer *transfer)
{
    static const struct receipt_format format = {
        .message_id = "/OutId",
        .status = "/SendStatus",
        .delivered = "3",
        .undelivered = "2",
        .code = "/ErrCode",
    };
    struct arena *arena = query->arena;
    struct slice reply = vendor_reply(transfer);
    struct slice sends = json_find(arena, reply, "/SmsSendDetailDTOs/SmsSendDetailDTO");

    if (!text_is(json_find_text(arena, reply, "/Code"), "OK"))
        return;

    vendor_read_sends(query, sends, &format);

    /* An attempt that spans midnight may be filed under the other date. */
    query->is_list_complete = json_count(sends) < PAGE_SIZE &&
                              strcmp(filing_date(arena, query->started_at - MINUTE_MS),
                                     filing_date(arena, query->ended_at + MINUTE_MS)) == 0;
}

const struct provider_type aliyun_provider = {
    .name = "aliyun",
    .needs_template = true,
    .has_account = true,
    .may_misread_number = may_misread_number,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
    .inbound_format = &inbound_format,
    .compose_query = compose_query,
    .read_query_reply = read_query_reply,
};
