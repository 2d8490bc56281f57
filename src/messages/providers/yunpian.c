/* The provider type `yunpian`: Yunpian's SMS API, version 2. */
#include "base/text/text.h"
#include "core/outbound/form.h"
#include "messages/providers/vendor.h"

struct account {
    struct endpoint endpoint;
    const char *apikey;
};

static const struct code_class classes[] = {
    { "3", CLASS_BALANCE },
    { "-1 -2 -3 15 16", CLASS_AUTH },
    { "-4 -5 8 9 13 17 22", CLASS_RATE_LIMITED },
    { "10", CLASS_INVALID_RECIPIENT },
    { "4 5 7", CLASS_CONTENT },
    { "1 2 20 23", CLASS_PERMANENT },
    { "-50 -51 -53", CLASS_TRANSIENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "8 9 13 17 22", "10" };

static const struct setting settings[] = {
    { "apikey", "The APIKEY of the Yunpian account.", SETTING_PROVIDER_TEXT(NULL) },
    { "url", "The address of Yunpian's API.", SETTING_URL("https://sms.yunpian.com") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct account *account = arena_alloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->apikey = vendor_read_secret(entry, "apikey", provider);
    return account;
}

/* This is a form inside the form. */
static const char *template_values(const struct outgoing *outgoing)
{
    struct arena *arena = outgoing->arena;
    struct buf values = buf_in(arena);

    LIST_EACH (struct text_pair, param, &outgoing->params) {
        buf_printf(&values, "%s%%23%s%%23=%s", values.size == 0 ? "" : "&",
                   outbound_escape(arena, param->name), outbound_escape(arena, param->value));
    }
    return buf_text(&values);
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct account *account = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct buf form = buf_in(arena);

    (void)now_ms;
    form_add(&form, "apikey", account->apikey);
    form_add(&form, "mobile", vendor_number(outgoing));
    form_add(&form, "uid", vendor_decimal(arena, outgoing->id));
    if (outgoing->template_id == NULL) {
        form_add(&form, "text", vendor_signed_text(outgoing));
    } else {
        form_add(&form, "tpl_id", outgoing->template_id);
        form_add(&form, "tpl_value", template_values(outgoing));
    }

    list_append(&transfer->headers, FORM_CONTENT_TYPE);
    vendor_add_header(transfer, "Accept", JSON_CONTENT_TYPE);
    transfer->url = arena_printf(arena, "%s/v2/sms/%ssingle_send.json", account->endpoint.base,
                                 outgoing->template_id == NULL ? "" : "tpl_");
    transfer->body = buf_slice(&form);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    static const struct answer_format format = {
        .status = "/code",
        .reason = "/msg",
        .vendor_id = "/sid",
        .segments = "/count",
        .accepted = "0",
        .codes = &codes,
    };

    return vendor_judge(outgoing, transfer, &format);
}

static const struct receipt_format receipt_format = {
    .message_id = "/uid",
    .vendor_id = "/sid",
    .status = "/report_status",
    .code = "/error_msg",
    .delivered = "SUCCESS",
    .undelivered = "FAIL",
    .reply = "SUCCESS",
};

static const struct inbound_format inbound_format = {
    .from = "/mobile",
    .text = "/text",
    .vendor_id = "/id",
    .time = "/reply_time",
    .country = CHINA,
};

/* One field of a form has the JSON, which may have been escaped twice. */
static void read_push(struct provider_push *push, struct request *request)
{
    struct arena *arena = request->arena;
    struct list form = form_parse_body(arena, request->body);
    const char *value = text_or(form_get(&form, "sms_status"), form_get(&form, "sms_reply"));

    if (value != NULL && *value == '%')
        value = text_percent_decode(arena, slice_of(text_replace(arena, value, "+", " ")));
    request->reply_type = "text/plain";
    vendor_read_pushed_items(push, request, json_or_repaired(arena, slice_of(text_or(value, ""))));
}

const struct provider_type yunpian_provider = {
    .name = "yunpian",
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = read_push,
    .receipt_format = &receipt_format,
    .inbound_format = &inbound_format,
};
