/* The provider type `http`: a gateway that takes a POST, in bida's shape or in one of its own. */
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "messages/providers/provider.h"
#include "messages/providers/shape.h"
#include "messages/redact.h"

#define MOST_HEADERS 32
#define MOST_SUCCESS_FIELDS 8
#define LONGEST_SETTING 2000
#define LONGEST_REASON 300

#define DEFAULT_FORM "{\"id\":\"{{id}}\",\"phone\":\"{{phone}}\",\"content\":\"{{content}}\""
#define DEFAULT_JSON DEFAULT_FORM ",\"template_id\":null,\"params\":{}"

struct gateway {
    const char *url;
    struct list headers;
    enum shape_format format;
    struct slice shape;
    struct list secrets;

    /* At most one of these is set. */
    struct list success_fields; /* of text_pair: a JSON pointer, and the value it must have */
    const char *success_text;   /* the whole body */

    const char *error_pointer; /* may be NULL */
};

static const char *as_pointer(struct arena *arena, const char *name)
{
    return name == NULL || *name == '/' ? name : arena_printf(arena, "/%s", name);
}

static void read_headers(struct fields *entry, struct gateway *gateway)
{
    struct list pairs = fields_pairs(entry, "headers", MOST_HEADERS);
    bool has_content_type = false;

    gateway->headers = list_in(entry->arena);
    LIST_EACH (struct text_pair, pair, &pairs) {
        if (!text_is_name(pair->name, LONGEST_SETTING, "-_") ||
            strpbrk(pair->value, "\r\n") != NULL)
            fields_refuse(entry, "headers", "has a name or a line break that HTTP does not allow");
        has_content_type = has_content_type || strcasecmp(pair->name, "Content-Type") == 0;
        list_append(&gateway->headers,
                    arena_printf(entry->arena, "%s: %s", pair->name, pair->value));
        list_append(&gateway->secrets, pair->value);
    }

    if (!has_content_type) {
        list_append(&gateway->headers, gateway->format == SHAPE_FORM
                                           ? "Content-Type: application/x-www-form-urlencoded"
                                           : "Content-Type: application/json");
    }
}

static void read_success(struct fields *entry, struct gateway *gateway)
{
    if (json_kind(fields_raw(entry, "success", SIZE_MAX)) == JSON_KIND_OBJECT)
        gateway->success_fields = fields_pairs(entry, "success", MOST_SUCCESS_FIELDS);
    else
        gateway->success_text = fields_text(entry, "success", LONGEST_SETTING);

    LIST_EACH (struct text_pair, pair, &gateway->success_fields)
        pair->name = as_pointer(entry->arena, pair->name);
    gateway->error_pointer = as_pointer(entry->arena, fields_text(entry, "error", LONGEST_SETTING));
}

static const void *read_settings(struct fields *entry)
{
    static const char *const formats[] = { [SHAPE_JSON] = "json", [SHAPE_FORM] = "form" };
    struct gateway *gateway = arena_zalloc(entry->arena, sizeof *gateway);

    gateway->secrets = list_in(entry->arena);
    gateway->url = outbound_read_url(entry, "url");
    if (gateway->url != NULL)
        list_append(&gateway->secrets, gateway->url); /* its login, path or query may hold a key */

    gateway->format = fields_choice(entry, "format", formats, COUNT_OF(formats), SHAPE_JSON);
    gateway->shape = fields_raw(entry, "body", SIZE_MAX);
    if (json_kind(gateway->shape) == JSON_KIND_NULL)
        gateway->shape =
            slice_of(gateway->format == SHAPE_FORM ? DEFAULT_FORM "}" : DEFAULT_JSON "}");
    shape_check(entry, "body", gateway->shape, gateway->format, &gateway->secrets);

    read_headers(entry, gateway);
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

static struct answer read_answer(struct attempt *attempt)
{
    struct answer answer = { .arena = attempt->arena, .text = buf_slice(&attempt->transfer.reply) };
    struct slice json;
    struct err ignored;

    while (answer.text.size > 0 && isspace((unsigned char)answer.text.data[answer.text.size - 1]))
        answer.text.size--;
    while (answer.text.size > 0 && isspace((unsigned char)answer.text.data[0]))
        answer.text = (struct slice){ answer.text.data + 1, answer.text.size - 1 };

    if (json_check(answer.text, &json, &ignored) == RC_OK)
        answer.json = json;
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

static const char *describe(struct attempt *attempt, const struct answer *answer)
{
    const struct outgoing *outgoing = attempt->subject;
    const struct gateway *gateway = outgoing->provider->details;
    const struct transfer *transfer = &attempt->transfer;
    const char *reason = stated_reason(gateway, answer);
    struct buf error = buf_in(attempt->arena);

    buf_printf(&error, "HTTP %d", transfer->status);
    if (transfer->failure != NULL) {
        buf_printf(&error, ", then %s", transfer->failure);
    } else if (reason != NULL) {
        struct list private = list_of(attempt->arena, outgoing->text);

        LIST_EACH (const char, secret, &gateway->secrets)
            list_append(&private, secret);
        reason = text_excerpt(attempt->arena, slice_of(reason), LONGEST_REASON);
        buf_printf(&error, ": %s", redact(attempt->arena, reason, &private));
    }
    if (status_is_success(transfer->status) && transfer->failure == NULL && !answer->is_markup &&
        (reason == NULL || answer->json.data == NULL))
        buf_add_text(&error,
                     " (if that reply means success, say so in the provider's \"success\")");
    return buf_text(&error);
}

static struct verdict judge(struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    const struct transfer *transfer = &attempt->transfer;
    struct verdict verdict = verdict_from_status(transfer);

    if (transfer->status == 0)
        return verdict;

    struct answer answer = read_answer(attempt);

    if (status_is_success(transfer->status)) {
        verdict.class = transfer->failure != NULL
                            ? CLASS_UNKNOWN
                            : class_of_answer(outgoing->provider->details, &answer);
    }
    if (verdict.class == CLASS_NONE)
        return verdict;

    if (named_class(&answer) != CLASS_NONE)
        verdict.class = named_class(&answer);
    verdict.error = describe(attempt, &answer);
    verdict.retry_after_ms = transfer->retry_after_ms;
    return verdict;
}

static void send_text(struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    const struct gateway *gateway = outgoing->provider->details;
    struct transfer *transfer = &attempt->transfer;

    transfer->url = gateway->url;
    transfer->headers = gateway->headers;
    transfer->body = shape_fill(attempt->arena, gateway->shape, gateway->format, outgoing);
    transfer->timeout_ms = outgoing->provider->timeout_ms;
    attempt_transfer(attempt, judge);
}

const struct provider_type http_provider = {
    .name = "http",
    .read_settings = read_settings,
    .send = send_text,
};
