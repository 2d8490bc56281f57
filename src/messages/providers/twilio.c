/* The provider type `twilio`: Twilio's Messages API. */
#include "base/calendar.h"
#include "base/crypto.h"
#include "base/text/text.h"
#include "core/outbound/form.h"
#include "messages/policy/opt_out_words.h"
#include "messages/providers/vendor.h"

#define MAX_VALIDITY_S 36000

/* Without this Twilio drops a receipt that meets a 503. */
#define CALLBACK_RETRIES "#rc=3&rp=ct,rt,5xx"

struct account {
    const char *messages_url;
    struct access_key key;
    const char *from; /* One of these two may be NULL. */
    const char *service_sid;
    const char *hook_url;    /* Twilio posts receipts here. It is NULL if there are none. */
    const char *webhook_key; /* It may be NULL. */
};

static const struct code_class classes[] = {
    { "20500 20503", CLASS_TRANSIENT },
    { "20429 21611", CLASS_RATE_LIMITED },
    { "20003 20005", CLASS_AUTH },
    { "20404 21212 21603 21606 21609", CLASS_AUTH }, /* The provider's settings are wrong. */
    { "21211 21614 21610", CLASS_INVALID_RECIPIENT },
    { "21602 21617 21656", CLASS_CONTENT },
    { "21408 21604 21608 21612", CLASS_PERMANENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "", "21610" };

static const struct setting settings[] = {
    { "account_sid", "The SID of the Twilio account.", SETTING_PROVIDER_TEXT(NULL) },
    { "auth_token", "The auth token of the Twilio account.", SETTING_PROVIDER_TEXT(NULL) },
    { "from", "The number or sender id that sends each SMS.", SETTING_PROVIDER_TEXT(NULL) },
    { "messaging_service_sid", "The Messaging Service that picks the sender.",
      SETTING_PROVIDER_TEXT(NULL) },
    { "public_url", "The URL at which Twilio reaches bida with receipts.", SETTING_URL(NULL) },
    { "webhook_key", "The shared key with which Twilio signs receipts, if the account uses one.",
      SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Twilio's API.", SETTING_URL("https://api.twilio.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);
    struct endpoint endpoint = vendor_read_endpoint(entry);

    account->key.id = vendor_read_secret(entry, "account_sid", provider);
    account->key.secret = vendor_read_secret(entry, "auth_token", provider);
    account->messages_url =
        arena_printf(entry->arena, "%s/2010-04-01/Accounts/%s/Messages.json", endpoint.base,
                     outbound_escape(entry->arena, account->key.id));

    account->from = setting_text(entry, "from");
    account->service_sid = setting_text(entry, "messaging_service_sid");
    if (account->service_sid == NULL)
        fields_require(entry, "from");
    account->hook_url = vendor_read_hook_url(entry, provider);
    account->webhook_key = setting_text(entry, "webhook_key");
    return account;
}

/* Twilio's templates number their variables, unless they were given names. */
static const char *content_variables(const struct outgoing *outgoing)
{
    struct list numbered = list_in(outgoing->arena);

    LIST_EACH (struct text_pair, param, &outgoing->params)
        params_add(&numbered, vendor_decimal(outgoing->arena, (int64_t)numbered.count + 1),
                   param->value);
    return params_json(outgoing->arena,
                       outgoing->has_ordered_params ? &numbered : &outgoing->params);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct buf form = buf_in(arena);

    form_add(&form, "To", outgoing->to);
    form_add(&form, "From", account->from);
    form_add(&form, "MessagingServiceSid", account->service_sid);
    if (outgoing->template_id == NULL) {
        form_add(&form, "Body", outgoing->text);
    } else {
        form_add(&form, "ContentSid", outgoing->template_id);
        form_add(&form, "ContentVariables", content_variables(outgoing));
    }

    if (outgoing->expires_at != 0) {
        int64_t left_s = max_i64(1, (calendar_date_of(outgoing->expires_at) - now_ms) / SECOND_MS);

        form_add(&form, "ValidityPeriod", vendor_decimal(arena, min_i64(left_s, MAX_VALIDITY_S)));
    }
    if (account->hook_url != NULL) {
        form_add(&form, "StatusCallback",
                 arena_printf(arena, "%s?id=%" PRId64 CALLBACK_RETRIES, account->hook_url,
                              outgoing->id));
    }

    list_append(&transfer->headers, FORM_CONTENT_TYPE);
    vendor_add_header(transfer, "Accept", JSON_CONTENT_TYPE);
    vendor_add_header(transfer, "Authorization", basic_authorization(arena, account->key));
    transfer->url = account->messages_url;
    transfer->body = buf_slice(&form);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    const char *sid = json_find_text(arena, reply, "/sid");

    if (!status_is_success(transfer->status) || sid == NULL) {
        return vendor_refusal(outgoing, transfer, &codes, json_find_text(arena, reply, "/code"),
                              json_find_text(arena, reply, "/message"));
    }
    outgoing->vendor_id = sid;
    outgoing->segments = vendor_read_segments(arena, reply, "/num_segments");
    return (struct verdict){ .class = CLASS_NONE };
}

static bool is_signed(const struct account *account, struct request *request, const char *id,
                      const struct list *form)
{
    const char *signature = request->header(request, "X-Twilio-Signature");
    const char *options = request->header(request, "X-Twilio-Webhooks-Signature-Settings");
    const char *secret = options == NULL ? account->key.secret : account->webhook_key;
    bool uses_sha256 = options != NULL && strstr(options, "HMAC_SHA256") != NULL;
    const char *query = id == NULL ? "" : arena_printf(request->arena, "?id=%s", id);
    struct url url;

    if (signature == NULL || secret == NULL)
        return false;
    REQUIRE(outbound_parse_url(request->arena, account->hook_url, &url));

    /* Twilio signs the URL with its port or without it, whichever way the URL was given. */
    const char *urls[] = {
        arena_printf(request->arena, "%s://%s%s%s", url.scheme, url.host, url.path, query),
        arena_printf(request->arena, "%s://%s:%s%s%s", url.scheme, url.host, url.port, url.path,
                     query),
    };

    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        const char *expected = twilio_sign(request->arena, secret, uses_sha256, urls[i], form);

        if (crypto_equal(slice_of(expected), slice_of(signature)))
            return true;
    }
    return false;
}

static const struct receipt_format receipt_format = {
    .message_id = "/id",
    .vendor_id = "/MessageSid",
    .status = "/MessageStatus",
    .delivered = "delivered read",
    .undelivered = "undelivered failed canceled",
    .code = "/ErrorCode",
    .reason = "/ErrorMessage",
    .reply = "{}",
};

static const struct inbound_format inbound_format = {
    .from = "/From",
    .text = "/Body",
    .vendor_id = "/MessageSid",
};

/* With Advanced Opt-Out, the account has words of its own, and Twilio says what they have meant. */
static enum reply_effect effect_of(struct arena *arena, struct slice item, const char *text)
{
    const char *word = text_fold(arena, text_or(json_find_text(arena, item, "/OptOutType"), text));

    if (text_matches_any(TWILIO_STOP_WORDS, word))
        return REPLY_STOPS;
    return text_matches_any("START YES UNSTOP", word) ? REPLY_STARTS : REPLY_HAS_NO_EFFECT;
}

static void read_push(struct provider_push *push, struct request *request)
{
    struct arena *arena = request->arena;
    struct list fields = form_parse(arena, request->body);
    struct text_pair id = { "id", json_find_text(arena, request->query, "/id") };

    if (!is_signed(push->provider->details, request, id.value, &fields)) {
        err_coded(&request->op.err, RC_FORBIDDEN, "bad_signature",
                  "X-Twilio-Signature does not match; check the provider's \"public_url\", and its "
                  "\"auth_token\" or \"webhook_key\"");
        return;
    }

    if (id.value != NULL)
        list_append(&fields, &id);

    struct slice item = slice_of(params_json(arena, &fields));

    vendor_read_pushed_item(push, item);

    /* Twilio reports an error if the answer to an inbound text is not XML. */
    LIST_EACH (struct inbound_text, inbound, &push->texts) {
        inbound->effect = effect_of(arena, item, inbound->text);
        request->reply_type = "text/xml";
        push->answer = "<Response/>";
    }
}

const struct provider_type twilio_provider = {
    .name = "twilio",
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = read_push,
    .receipt_format = &receipt_format,
    .inbound_format = &inbound_format,
};
