/* The provider type `tencent`: Tencent Cloud's SMS API, version 2021-01-11. */
#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/providers/vendor.h"

#define PAGE_SIZE 100

struct account {
    struct endpoint endpoint;
    struct access_key key;
    const char *app_id;
    const char *region;
    const char *sign_name; /* These two may be NULL. */
    const char *sender_id;
};

/* The first row that has a code decides, so particular codes come before their families. */
static const struct code_class classes[] = {
    { "InternalError.Timeout InternalError.SendAndRecvFail", CLASS_UNKNOWN },
    { "FailedOperation.InsufficientBalanceInSmsPackage UnauthorizedOperation.*SuspendDueToArrears",
      CLASS_BALANCE },
    { "UnauthorizedOperation.IndividualUserMarketingSmsPermissionDeny", CLASS_CONTENT },
    { "AuthFailure* UnauthorizedOperation* IpInBlacklist IpNotInWhitelist "
      "InvalidParameterValue.SdkAppIdNotExist InternalError.RequestTimeException "
      "InternalError.SigVerificationFail InternalError.SigFieldMissing "
      "FailedOperation.SignatureIncorrectOrUnapproved",
      CLASS_AUTH },
    { "InvalidParameterValue.IncorrectPhoneNumber FailedOperation.PhoneNumberInBlacklist",
      CLASS_INVALID_RECIPIENT },
    { "FailedOperation.ContainSensitiveWord FailedOperation.Template* "
      "InvalidParameterValue.ContentLengthLimit InvalidParameterValue.TemplateParameter* "
      "InvalidParameterValue.ProhibitedUseUrlInTemplateParameter",
      CLASS_CONTENT },
    { "LimitExceeded.PhoneNumberCountLimit LimitExceeded.AppCountryOrRegionInBlacklist "
      "UnsupportedOperation* MissingParameter* InvalidParameter* FailedOperation.FailResolvePacket "
      "FailedOperation.JsonParseFail InvalidAction NoSuchVersion",
      CLASS_PERMANENT },
    { "RequestLimitExceeded* LimitExceeded* FailedOperation.MarketingSendTimeConstraint",
      CLASS_RATE_LIMITED },
    { "InternalError*", CLASS_TRANSIENT },
    { 0 },
};

/* All but the first are limits on the account, but they cover only foreign numbers or promotions.
 * Pausing the whole account for them would stop codes for no reason. */
static const struct refusal_codes codes = {
    classes,
    "LimitExceeded.PhoneNumber* LimitExceeded.AppCountryOrRegionDailyLimit "
    "LimitExceeded.AppGlobalDailyLimit LimitExceeded.DailyLimit "
    "FailedOperation.MarketingSendTimeConstraint",
    "FailedOperation.PhoneNumberInBlacklist",
};

static const struct setting settings[] = {
    { "secret_id", "The id of the Tencent Cloud API key.", SETTING_PROVIDER_TEXT(NULL) },
    { "secret_key", "The secret of the API key.", SETTING_PROVIDER_TEXT(NULL) },
    { "sdk_app_id", "The id of the SMS application.", SETTING_PROVIDER_TEXT(NULL) },
    { "sign_name", "The SMS signature for mainland numbers.", SETTING_PROVIDER_TEXT(NULL) },
    { "sender_id", "The sender that foreign numbers see.", SETTING_PROVIDER_TEXT(NULL) },
    { "region", "The Tencent Cloud region.", SETTING_PROVIDER_TEXT("ap-guangzhou") },
    { "url", "The address of Tencent's API.", SETTING_URL("https://sms.tencentcloudapi.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->key.id = vendor_read_secret(entry, "secret_id", provider);
    account->key.secret = vendor_read_secret(entry, "secret_key", provider);
    account->app_id = vendor_read_required(entry, "sdk_app_id");
    account->sign_name = setting_text(entry, "sign_name");
    provider->signature = account->sign_name;
    account->sender_id = setting_text(entry, "sender_id");
    account->region = vendor_read_required(entry, "region");
    return account;
}

static void compose_call(const struct account *account, const char *action, struct buf *body,
                         int64_t now_ms, struct transfer *transfer)
{
    const struct tencent_request request = {
        .service = "sms",
        .host = account->endpoint.url.authority,
        .path = account->endpoint.url.path,
        .content_type = JSON_CONTENT_TYPE,
        .body = buf_slice(body),
        .at_s = now_ms / SECOND_MS,
    };

    vendor_add_header(transfer, "Host", request.host);
    vendor_add_header(transfer, "Content-Type", request.content_type);
    vendor_add_header(transfer, "X-TC-Action", action);
    vendor_add_header(transfer, "X-TC-Version", "2021-01-11");
    vendor_add_header(transfer, "X-TC-Region", account->region);
    vendor_add_header(transfer, "X-TC-Timestamp", vendor_decimal(body->arena, request.at_s));
    vendor_add_header(transfer, "Authorization", tencent_sign(body->arena, account->key, &request));
    transfer->url = account->endpoint.base;
    transfer->body = request.body;
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct buf body = buf_in(outgoing->arena);

    json_begin_object(&body, NULL);
    json_begin_array(&body, "PhoneNumberSet");
    json_put_text(&body, NULL, outgoing->to);
    json_end_array(&body);
    json_put_text(&body, "SmsSdkAppId", account->app_id);
    if (account->sign_name != NULL)
        json_put_text(&body, "SignName", account->sign_name);
    if (account->sender_id != NULL)
        json_put_text(&body, "SenderId", account->sender_id);

    json_put_text(&body, "TemplateId", outgoing->template_id);
    vendor_put_values(&body, "TemplateParamSet", outgoing);
    json_put_id(&body, "SessionContext", outgoing->id);
    json_end_object(&body);
    compose_call(account, "SendSms", &body, now_ms, transfer);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    struct slice result = json_find(arena, reply, "/Response/Error");

    if (json_kind(result) != JSON_KIND_OBJECT)
        result = json_find(arena, reply, "/Response/SendStatusSet/0");

    const char *code = json_find_text(arena, result, "/Code");

    if (!text_is(code, "Ok")) {
        return vendor_refusal(outgoing, transfer, &codes, code,
                              json_find_text(arena, result, "/Message"));
    }
    outgoing->vendor_id = json_find_text(arena, result, "/SerialNo");
    outgoing->segments = vendor_read_segments(arena, result, "/Fee");
    return (struct verdict){ .class = CLASS_NONE };
}

static const struct receipt_format receipt_format = {
    .vendor_id = "/sid",
    .status = "/report_status",
    .delivered = "SUCCESS",
    .undelivered = "FAIL*",
    .code = "/errmsg",
    .reason = "/description",
    .reply = "{\"result\":0,\"errmsg\":\"OK\"}",
};

static const struct inbound_format inbound_format = {
    .from = "/mobile",
    .text = "/text",
    .calling_code = "/nationcode",
    .time = "/time",
    .country = CHINA,
};

static void compose_query(const struct status_query *query, int64_t now_ms,
                          struct transfer *transfer)
{
    const struct account *account = query->provider->details;
    struct buf body = buf_in(query->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "PhoneNumber", query->to);
    json_put_text(&body, "SmsSdkAppId", account->app_id);
    json_put_int(&body, "BeginTime", query->started_at / SECOND_MS);
    json_put_int(&body, "Offset", 0);
    json_put_int(&body, "Limit", PAGE_SIZE);
    json_end_object(&body);
    compose_call(account, "PullSmsSendStatusByPhoneNumber", &body, now_ms, transfer);
}

/* Tencent lists a send only once the carrier has reported on it, so the list is never whole. It
 * fills in SessionContext only for accounts that have asked for that. */
static void read_query_reply(struct status_query *query, const struct transfer *transfer)
{
    static const struct receipt_format format = {
        .message_id = "/SessionContext",
        .vendor_id = "/SerialNo",
        .status = "/ReportStatus",
        .delivered = "SUCCESS",
        .undelivered = "FAIL*",
        .reason = "/Description",
    };
    struct slice sends =
        json_find(query->arena, vendor_reply(transfer), "/Response/PullSmsSendStatusSet");

    vendor_read_sends(query, sends, &format);
}

const struct provider_type tencent_provider = {
    .name = "tencent",
    .needs_template = true,
    .has_account = true,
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
