/* The provider type `http` posts to any SMS gateway, in bida's format or the gateway's own. */
#include <strings.h>

#include "base/text/text.h"
#include "core/outbound/form.h"
#include "messages/providers/vendor.h"

#define MAX_HEADERS 32
#define MAX_SUCCESS_FIELDS 8

#define DEFAULT_FORM "{\"id\":\"{{id}}\",\"phone\":\"{{phone}}\",\"content\":\"{{content}}\""
#define DEFAULT_JSON DEFAULT_FORM ",\"template_id\":\"{{template_id}}\",\"params\":\"{{params}}\""

struct gateway {
    const char *url;
    struct list headers;
    enum body_format format;
    struct slice body_template;

    /* At most one of these is set. */
    struct list success_fields; /* Each text_pair has a JSON pointer and the value it must have. */
    const char *success_text;   /* The whole reply must equal it. */

    const char *error_pointer; /* It may be NULL. */
};

static const char *as_pointer(struct arena *arena, const char *name)
{
    return name == NULL || *name == '/' ? name : arena_printf(arena, "/%s", name);
}

static const char *const formats[] = { [BODY_JSON] = "json", [BODY_FORM] = "form" };

static const struct setting settings[] = {
    { "url", "The URL to which bida posts each SMS.", SETTING_URL(NULL) },
    { "format", "The encoding of the request's body.", SETTING_CHOICE(formats, BODY_JSON) },
    { "headers", "The headers to add to each request.", SETTING_OTHER("names and values", NULL) },
    { "body",
      "The body of each request. Its strings may use fields such as {{phone}} and {{content}}.",
      SETTING_OTHER("an object", NULL) },
    { "success", "The whole reply that means success, or the fields that it must have.",
      SETTING_PROVIDER_TEXT(NULL), .values = "a string, or names and values" },
    { "error",
      "The field of the reply that explains a failure. By default it is error_msg, message, msg or "
      "error.",
      SETTING_PROVIDER_TEXT(NULL) },
    { 0 },
};

static void read_headers(struct fields *entry, struct gateway *gateway, struct list *secrets)
{
    struct list pairs = fields_pairs(entry, "headers", MAX_HEADERS);
    bool has_content_type = false;

    gateway->headers = list_in(entry->arena);
    LIST_EACH (struct text_pair, pair, &pairs) {
        if (!text_is_name(pair->name, PROVIDER_MAX_SETTING, "-_") ||
            strpbrk(pair->value, "\r\n") != NULL)
            fields_refuse(entry, "headers", "has a name or a line break that HTTP does not allow");
        has_content_type = has_content_type || strcasecmp(pair->name, "Content-Type") == 0;
        list_append(&gateway->headers,
                    arena_printf(entry->arena, "%s: %s", pair->name, pair->value));
        list_append(secrets, pair->value);
    }

    if (!has_content_type) {
        list_append(&gateway->headers, gateway->format == BODY_FORM
                                           ? FORM_CONTENT_TYPE
                                           : "Content-Type: " JSON_CONTENT_TYPE);
    }
}

static void read_success(struct fields *entry, struct gateway *gateway)
{
    if (json_kind(fields_raw(entry, "success", SIZE_MAX)) == JSON_KIND_OBJECT)
        gateway->success_fields = fields_pairs(entry, "success", MAX_SUCCESS_FIELDS);
    else
        gateway->success_text = setting_text(entry, "success");

    LIST_EACH (struct text_pair, pair, &gateway->success_fields)
        pair->name = as_pointer(entry->arena, pair->name);
    gateway->error_pointer = as_pointer(entry->arena, setting_text(entry, "error"));
}

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct gateway *gateway = arena_zalloc(entry->arena, sizeof *gateway);

    gateway->url = outbound_read_url(entry, "url");
    if (gateway->url != NULL)
        list_append(&provider->secrets, gateway->url); /* The URL may hold a key. */

    gateway->format = setting_int(entry, "format");
    gateway->body_template = fields_raw(entry, "body", SIZE_MAX);
    if (json_kind(gateway->body_template) == JSON_KIND_NULL)
        gateway->body_template =
            slice_of(gateway->format == BODY_FORM ? DEFAULT_FORM "}" : DEFAULT_JSON "}");
    body_template_check(entry, "body", gateway->body_template, gateway->format, &provider->secrets);

    read_headers(entry, gateway, &provider->secrets);
    read_success(entry, gateway);
    fields_require(entry, "url");
    return gateway;
}

struct gateway_reply {
    struct arena *arena;
    struct slice text; /* It is UTF-8, without spaces at the ends. */
    struct slice json; /* It is absent if the text is not JSON. */
    bool is_markup;
};

static struct gateway_reply read_reply(struct arena *arena, const struct transfer *transfer)
{
    struct slice body = { transfer->reply.data, transfer->reply.size };
    struct gateway_reply reply = { .arena = arena,
                                   .text =
                                       slice_of(text_excerpt(arena, text_trim(body), SIZE_MAX)) };

    reply.json = json_or_repaired(arena, body);
    if (reply.json.data != NULL)
        reply.text = slice_of(arena_text(arena, reply.json));
    reply.is_markup = reply.text.size > 0 && reply.text.data[0] == '<';
    return reply;
}

/* A reply that is not even in the gateway's format may be a proxy's page. */
static enum reply_meaning read_by_setting(const struct gateway *gateway,
                                          const struct gateway_reply *reply)
{
    if (gateway->success_text != NULL) {
        if (slice_is(reply->text, gateway->success_text))
            return REPLY_ACCEPTED;
        return reply->is_markup || reply->text.size == 0 ? REPLY_UNCLEAR : REPLY_REFUSED;
    }
    if (reply->json.data == NULL)
        return REPLY_UNCLEAR;
    LIST_EACH (struct text_pair, pair, &gateway->success_fields) {
        if (!text_is(json_find_text(reply->arena, reply->json, pair->name), pair->value))
            return REPLY_REFUSED;
    }
    return REPLY_ACCEPTED;
}

static struct verdict judge_2xx(const struct gateway *gateway, const struct gateway_reply *reply)
{
    bool has_success_setting = gateway->success_text != NULL || gateway->success_fields.count > 0;

    switch (has_success_setting ? read_by_setting(gateway, reply)
                                : gateway_reply_read(reply->arena, reply->text.data)) {
    case REPLY_ACCEPTED:
        return (struct verdict){ .class = CLASS_NONE };
    case REPLY_REFUSED:
        return (struct verdict){ .class = CLASS_TRANSIENT };
    default:
        /* Without the setting, this may be how the gateway says yes, so a resend could be a
         * copy. */
        return (struct verdict){
            .class = CLASS_UNKNOWN,
            .blame = has_success_setting ? BLAME_UNCLEAR : BLAME_ITEM,
            .is_final = !has_success_setting,
        };
    }
}

/* Returns the gateway's own reason, or NULL. A whole document is never returned, as it may quote
 * the request with escapes that redact does not recognise. */
static const char *stated_reason(const struct gateway *gateway, const struct gateway_reply *reply)
{
    const char *pointers[] = { gateway->error_pointer, "/error_msg", "/message", "/msg", "/error" };

    if (reply->is_markup)
        return "the reply is a web page";
    if (json_kind(reply->json) != JSON_KIND_OBJECT) {
        bool is_plain = reply->text.size > 0 && strpbrk(reply->text.data, "{%\\") == NULL;

        return is_plain ? arena_text(reply->arena, reply->text) : NULL;
    }

    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        struct slice value =
            pointers[i] == NULL ? NO_SLICE : json_find(reply->arena, reply->json, pointers[i]);

        if (json_kind(value) == JSON_KIND_STRING || json_kind(value) == JSON_KIND_NUMBER)
            return json_find_text(reply->arena, value, "");
    }
    return NULL;
}

static const char *describe(const struct outgoing *outgoing, const struct transfer *transfer,
                            const char *reason, bool is_unreadable)
{
    struct buf error = buf_in(outgoing->arena);

    buf_printf(&error, "HTTP %d", transfer->status);
    if (transfer->failure != NULL)
        buf_printf(&error, ", then %s", transfer->failure);
    else if (reason != NULL)
        buf_printf(&error, ": %s", vendor_redact(outgoing, reason));
    if (is_unreadable)
        buf_add_text(&error, " (bida cannot tell what this means; set the provider's \"success\")");
    return buf_text(&error);
}

static enum blame blame_for_named(enum error_class class)
{
    if (class == CLASS_RATE_LIMITED)
        return BLAME_DEFERRAL;
    return class == CLASS_TRANSIENT || class == CLASS_UNKNOWN ? BLAME_UNCLEAR : BLAME_ITEM;
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    const struct gateway *gateway = outgoing->provider->details;
    struct verdict verdict = verdict_from_status(transfer);

    if (transfer->status == 0)
        return verdict;

    struct gateway_reply reply = read_reply(outgoing->arena, transfer);

    if (status_is_success(transfer->status) && transfer->is_reply_too_long)
        verdict = (struct verdict){ .class = CLASS_UNKNOWN, .is_final = true };
    else if (status_is_success(transfer->status) && transfer->failure != NULL)
        verdict = (struct verdict){ .class = CLASS_UNKNOWN, .blame = BLAME_UNCLEAR };
    else if (status_is_success(transfer->status))
        verdict = judge_2xx(gateway, &reply);
    if (verdict.class == CLASS_NONE)
        return verdict;

    const char *reason = stated_reason(gateway, &reply);
    enum error_class named =
        error_class_parse(json_find_text(reply.arena, reply.json, "/error_class"));
    bool is_refusal = verdict.class == CLASS_TRANSIENT || verdict.class == CLASS_PERMANENT;

    if (named != CLASS_NONE)
        verdict = (struct verdict){ .class = named, .blame = blame_for_named(named) };
    else if (is_refusal && verdict.blame == BLAME_ITEM)
        verdict.blame = vendor_blame_for_unknown(outgoing, reason);

    verdict.error = describe(outgoing, transfer, reason, verdict.is_final);
    verdict.retry_after_ms = transfer->retry_after_ms;
    return verdict;
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct gateway *gateway = outgoing->provider->details;

    (void)now_ms;
    LIST_EACH (const char, header, &gateway->headers)
        list_append(&transfer->headers, header);
    transfer->url = gateway->url;
    transfer->body =
        body_template_render(outgoing->arena, gateway->body_template, gateway->format, outgoing);
}

static const struct receipt_format receipt_format = {
    .message_id = "/id",
    .status = "/status",
    .delivered = "delivered",
    .undelivered = "undelivered failed",
    .reason = "/error",
    .segments = "/segments",
    .reply = "{\"success\":true}",
};

static const struct inbound_format inbound_format = {
    .from = "/from",
    .text = "/text",
    .vendor_id = "/id",
};

const struct provider_type http_provider = {
    .name = "http",
    .has_account = true,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_push = vendor_read_push,
    .receipt_format = &receipt_format,
    .inbound_format = &inbound_format,
};
