/* The provider type `http`: a gateway that takes a POST, in bida's shape or in one of its own. */
#include <strings.h>

#include "base/text.h"
#include "messages/providers/shape.h"
#include "messages/providers/vendor.h"
#include "outbound/form.h"

#define MOST_HEADERS 32
#define MOST_SUCCESS_FIELDS 8

#define DEFAULT_FORM "{\"id\":\"{{id}}\",\"phone\":\"{{phone}}\",\"content\":\"{{content}}\""
#define DEFAULT_JSON DEFAULT_FORM ",\"template_id\":\"{{template_id}}\",\"params\":\"{{params}}\""

struct gateway {
    const char *url;
    struct list headers;
    enum shape_format format;
    struct slice shape;

    /* At most one of these is set. */
    struct list success_fields; /* of text_pair: a JSON pointer, and the value it must have */
    const char *success_text;   /* the whole body */

    const char *error_pointer; /* may be NULL */
};

static const char *as_pointer(struct arena *arena, const char *name)
{
    return name == NULL || *name == '/' ? name : arena_printf(arena, "/%s", name);
}

static void read_headers(struct fields *entry, struct gateway *gateway, struct list *secrets)
{
    struct list pairs = fields_pairs(entry, "headers", MOST_HEADERS);
    bool has_content_type = false;

    gateway->headers = list_in(entry->arena);
    LIST_EACH (struct text_pair, pair, &pairs) {
        if (!text_is_name(pair->name, PROVIDER_LONGEST_SETTING, "-_") ||
            strpbrk(pair->value, "\r\n") != NULL)
            fields_refuse(entry, "headers", "has a name or a line break that HTTP does not allow");
        has_content_type = has_content_type || strcasecmp(pair->name, "Content-Type") == 0;
        list_append(&gateway->headers,
                    arena_printf(entry->arena, "%s: %s", pair->name, pair->value));
        list_append(secrets, pair->value);
    }

    if (!has_content_type) {
        list_append(&gateway->headers, gateway->format == SHAPE_FORM
                                           ? FORM_CONTENT_TYPE
                                           : "Content-Type: " JSON_CONTENT_TYPE);
    }
}

static void read_success(struct fields *entry, struct gateway *gateway)
{
    if (json_kind(fields_raw(entry, "success", SIZE_MAX)) == JSON_KIND_OBJECT)
        gateway->success_fields = fields_pairs(entry, "success", MOST_SUCCESS_FIELDS);
    else
        gateway->success_text = fields_text(entry, "success", PROVIDER_LONGEST_SETTING);

    LIST_EACH (struct text_pair, pair, &gateway->success_fields)
        pair->name = as_pointer(entry->arena, pair->name);
    gateway->error_pointer =
        as_pointer(entry->arena, fields_text(entry, "error", PROVIDER_LONGEST_SETTING));
}

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    static const char *const formats[] = { [SHAPE_JSON] = "json", [SHAPE_FORM] = "form" };
    struct gateway *gateway = arena_zalloc(entry->arena, sizeof *gateway);

    gateway->url = outbound_read_url(entry, "url");
    if (gateway->url != NULL)
        list_append(&provider->secrets, gateway->url); /* its login, path or query may hold a key */

    gateway->format = fields_choice(entry, "format", formats, COUNT_OF(formats), SHAPE_JSON);
    gateway->shape = fields_raw(entry, "body", SIZE_MAX);
    if (json_kind(gateway->shape) == JSON_KIND_NULL)
        gateway->shape =
            slice_of(gateway->format == SHAPE_FORM ? DEFAULT_FORM "}" : DEFAULT_JSON "}");
    shape_check(entry, "body", gateway->shape, gateway->format, &provider->secrets);

    read_headers(entry, gateway, &provider->secrets);
    read_success(entry, gateway);
    fields_require(entry, "url");
    return gateway;
}

/* A gateway's reply. */
struct answer {
    struct arena *arena;
    struct slice text; /* without the space around it */
    struct slice json; /* absent if the text is not JSON */
    bool is_markup;
};

static struct answer read_answer(struct arena *arena, const struct transfer *transfer)
{
    struct slice reply = { transfer->reply.data, transfer->reply.size };
    struct answer answer = { .arena = arena, .text = arena_copy(arena, text_trim(reply)) };

    answer.json = json_or_absent(answer.text);
    answer.is_markup = answer.text.size > 0 && answer.text.data[0] == '<';
    return answer;
}

static bool field_is(const struct answer *answer, const char *pointer, const char *wanted)
{
    const char *value = json_find_text(answer->arena, answer->json, pointer);

    return value != NULL && strcmp(value, wanted) == 0;
}

static enum error_class named_class(const struct answer *answer)
{
    return error_class_parse(json_find_text(answer->arena, answer->json, "/error_class"));
}

/* What a 2xx means. A reply that is neither a yes nor a no may be a proxy's page, or a success in
 * words that bida was not told of, so nobody knows whether the text went out. */
static enum error_class class_of_answer(const struct gateway *gateway, const struct answer *answer)
{
    if (gateway->success_text != NULL) {
        if (slice_is(answer->text, gateway->success_text))
            return CLASS_NONE;
        return answer->is_markup || answer->text.size == 0 ? CLASS_UNKNOWN : CLASS_TRANSIENT;
    }

    if (gateway->success_fields.count == 0 && answer->text.size == 0)
        return CLASS_NONE;
    if (answer->json.data == NULL)
        return CLASS_UNKNOWN;

    LIST_EACH (struct text_pair, pair, &gateway->success_fields) {
        if (!field_is(answer, pair->name, pair->value))
            return CLASS_TRANSIENT;
    }
    if (gateway->success_fields.count > 0)
        return CLASS_NONE;

    bool is_refusal = field_is(answer, "/success", "false") || field_is(answer, "/success", "0") ||
                      slice_is(answer->json, "false") || named_class(answer) != CLASS_NONE;

    return is_refusal ? CLASS_TRANSIENT : CLASS_NONE;
}

/* The gateway's own words, or NULL. Whole documents are left out: they may quote the request in
 * escapes that redact cannot see through. */
static const char *stated_reason(const struct gateway *gateway, const struct answer *answer)
{
    const char *pointers[] = { gateway->error_pointer, "/error_msg", "/message", "/msg", "/error" };

    if (answer->is_markup)
        return "the reply is a web page";
    if (json_kind(answer->json) != JSON_KIND_OBJECT) {
        bool is_plain = answer->text.size > 0 && strpbrk(answer->text.data, "{%\\") == NULL;

        return is_plain ? arena_text(answer->arena, answer->text) : NULL;
    }

    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        struct slice value =
            pointers[i] == NULL ? NO_SLICE : json_find(answer->arena, answer->json, pointers[i]);

        if (json_kind(value) == JSON_KIND_STRING || json_kind(value) == JSON_KIND_NUMBER)
            return json_find_text(answer->arena, value, "");
    }
    return NULL;
}

static const char *describe(const struct outgoing *outgoing, const struct transfer *transfer,
                            const struct answer *answer)
{
    const struct gateway *gateway = outgoing->provider->details;
    const char *reason = stated_reason(gateway, answer);
    struct buf error = buf_in(outgoing->arena);

    buf_printf(&error, "HTTP %d", transfer->status);
    if (transfer->failure != NULL)
        buf_printf(&error, ", then %s", transfer->failure);
    else if (reason != NULL)
        buf_printf(&error, ": %s", vendor_redact(outgoing, reason));
    if (status_is_success(transfer->status) && transfer->failure == NULL && !answer->is_markup &&
        (reason == NULL || answer->json.data == NULL))
        buf_add_text(&error,
                     " (if that reply means success, say so in the provider's \"success\")");
    return buf_text(&error);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct verdict verdict = verdict_from_status(transfer);

    if (transfer->status == 0)
        return verdict;

    struct answer answer = read_answer(outgoing->arena, transfer);

    if (status_is_success(transfer->status)) {
        verdict.class = transfer->failure != NULL
                            ? CLASS_UNKNOWN
                            : class_of_answer(outgoing->provider->details, &answer);
    }
    if (verdict.class == CLASS_NONE)
        return verdict;

    if (named_class(&answer) != CLASS_NONE)
        verdict.class = named_class(&answer);
    verdict.error = describe(outgoing, transfer, &answer);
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
    transfer->body = shape_fill(outgoing->arena, gateway->shape, gateway->format, outgoing);
}

static void read_receipts(const struct provider *provider, struct request *request,
                          struct list *receipts)
{
    static const struct receipt_shape shape = {
        .message_id = "/id",
        .status = "/status",
        .delivered = "delivered",
        .undelivered = "undelivered failed",
        .words = "/error",
    };

    vendor_read_receipts(provider, request, "", &shape, receipts);
}

const struct provider_type http_provider = {
    .name = "http",
    .has_account = true,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
    .read_receipts = read_receipts,
    .receipt_reply = "{\"success\":true}",
};
