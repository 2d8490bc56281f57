#include "messages/providers/vendor.h"

#include <time.h>

#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/channels/phone.h"
#include "messages/cost/segments.h"
#include "messages/providers/redact.h"

#define CODE_MAX_SIZE 100
#define TIME_MAX_SIZE 64

const char *vendor_read_required(struct fields *entry, const char *name)
{
    const char *value = setting_text(entry, name);

    if (value == NULL)
        fields_require(entry, name);
    else if (strpbrk(value, "\r\n") != NULL)
        fields_refuse(entry, name, "must not contain a line break");
    return text_or(value, "");
}

const char *vendor_read_secret(struct fields *entry, const char *name, struct provider *provider)
{
    const char *secret = vendor_read_required(entry, name);

    list_append(&provider->secrets, secret);
    return secret;
}

struct endpoint vendor_read_endpoint(struct fields *entry)
{
    const char *default_url = setting_of(entry, "url")->default_text;
    struct slice base = slice_of(text_or(outbound_read_url(entry, "url"), default_url));
    struct endpoint endpoint = { 0 };

    while (base.size > 0 && base.data[base.size - 1] == '/')
        base.size--;
    endpoint.base = arena_text(entry->arena, base);
    if (!outbound_parse_url(entry->arena, endpoint.base, &endpoint.url) ||
        strpbrk(endpoint.base, "?#@") != NULL)
        fields_refuse(entry, "url", "must be a URL without ?, # or @, such as %s", default_url);
    return endpoint;
}

const char *vendor_read_hook_url(struct fields *entry, const struct provider *provider)
{
    const char *public_url = outbound_read_url(entry, "public_url");

    if (public_url != NULL)
        fields_require(entry, "hook_secret");
    public_url = text_or(public_url, provider->public_url);
    if (provider->hook_secret != NULL && public_url == NULL) {
        fields_refuse(
            entry, "public_url",
            "is required for receipts: the address at which the vendor reaches bida, such as "
            "https://bida.example.com");
    }
    if (public_url == NULL || provider->hook_secret == NULL)
        return NULL;

    const char *slash = public_url[strlen(public_url) - 1] == '/' ? "" : "/";

    return arena_printf(entry->arena, "%s%sv1/hooks/%s/%s", public_url, slash, provider->name,
                        provider->hook_secret);
}

const char *vendor_target(struct arena *arena, const struct endpoint *endpoint, const char *path)
{
    return arena_printf(arena, "%s%s", text_is(endpoint->url.path, "/") ? "" : endpoint->url.path,
                        path);
}

const char *vendor_number(const struct outgoing *outgoing)
{
    return vendor_is_abroad(outgoing) ? outgoing->to : phone_national(outgoing->to, CHINA);
}

bool vendor_is_abroad(const struct outgoing *outgoing)
{
    return !text_starts_with(outgoing->to, MAINLAND_PREFIX);
}

const char *vendor_signed_text(const struct outgoing *outgoing)
{
    const char *signature = vendor_is_abroad(outgoing) ? NULL : outgoing->provider->signature;

    return text_with_signature(outgoing->arena, outgoing->text, signature);
}

void vendor_put_values(struct buf *out, const char *name, const struct outgoing *outgoing)
{
    json_begin_array(out, name);
    LIST_EACH (struct text_pair, param, &outgoing->params)
        json_put_text(out, NULL, param->value);
    json_end_array(out);
}

void vendor_add_headers(struct transfer *transfer, const struct list *headers)
{
    LIST_EACH (struct text_pair, header, headers)
        vendor_add_header(transfer, header->name, header->value);
}

void vendor_add_header(struct transfer *transfer, const char *name, const char *value)
{
    list_append(&transfer->headers, arena_printf(transfer->headers.arena, "%s: %s", name, value));
}

struct slice vendor_reply(const struct transfer *transfer)
{
    return json_or_repaired(transfer->reply.arena,
                            (struct slice){ transfer->reply.data, transfer->reply.size });
}

const char *vendor_redact(const struct outgoing *outgoing, const char *reason)
{
    const char *parts[] = { outgoing->text, outgoing->subject, outgoing->access_token };
    struct list private = list_in(outgoing->arena);

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i] != NULL)
            list_append(&private, parts[i]);
    }
    LIST_EACH (struct text_pair, param, &outgoing->params)
        list_append(&private, param->value);
    LIST_EACH (const char, secret, &outgoing->provider->secrets)
        list_append(&private, secret);
    return redact(outgoing->arena,
                  text_excerpt(outgoing->arena, slice_of(reason), REASON_EXCERPT_SIZE), &private);
}

enum blame vendor_blame_for_unknown(const struct outgoing *outgoing, const char *reason)
{
    static const char of_one_message[] = "*template* *recipient* *mobile* *phone* *mailbox* "
                                         "*模板* *模版* *号码* *手机* *收件人*";
    const char *lower = text_lower(outgoing->arena, text_or(reason, ""));
    bool names_recipient = strstr(lower, text_or(outgoing->national_to, outgoing->to)) != NULL;
    bool names_template = outgoing->template_id != NULL && reason != NULL &&
                          strstr(reason, outgoing->template_id) != NULL;

    return names_recipient || names_template || text_matches_any(of_one_message, lower)
               ? BLAME_ITEM
               : BLAME_ODD_REFUSAL;
}

/* `by_status` is the blame that the HTTP status alone implies. */
static enum blame blame_for_known(const struct refusal_codes *codes, const char *code,
                                  enum error_class class, enum blame by_status)
{
    if (class == CLASS_RATE_LIMITED)
        return text_matches_any(codes->about_one_message, code) ? BLAME_ITEM : BLAME_ACCOUNT;
    if (class == CLASS_TRANSIENT && by_status == BLAME_UNAVAILABLE)
        return BLAME_UNAVAILABLE;
    return class == CLASS_TRANSIENT || class == CLASS_UNKNOWN ? BLAME_UNCLEAR : BLAME_ITEM;
}

/* This judges a reply that has no code, or one that is not in the vendor's table. */
static struct verdict judge_by_status(const struct outgoing *outgoing, struct verdict verdict,
                                      const char *reason)
{
    if (verdict.class == CLASS_RATE_LIMITED)
        verdict.blame = BLAME_ACCOUNT;
    if (verdict.class == CLASS_NONE || verdict.class == CLASS_PERMANENT)
        verdict.blame = vendor_blame_for_unknown(outgoing, reason);
    if (verdict.class == CLASS_NONE)
        verdict.class = CLASS_TRANSIENT;
    return verdict;
}

struct verdict vendor_refusal(struct outgoing *outgoing, const struct transfer *transfer,
                              const struct refusal_codes *codes, const char *code,
                              const char *reason)
{
    struct verdict verdict = verdict_from_status(transfer);
    struct arena *arena = outgoing->arena;

    if (code == NULL && verdict.class == CLASS_NONE) {
        return (struct verdict){
            .class = CLASS_UNKNOWN,
            .blame = BLAME_UNCLEAR,
            .error = arena_printf(arena, "HTTP %d, but not with a reply that %s gives",
                                  transfer->status, outgoing->provider->type->name),
        };
    }
    if (code == NULL)
        return judge_by_status(outgoing, verdict, NULL);

    code = text_printable(arena, code, CODE_MAX_SIZE);
    verdict.error = reason == NULL
                        ? code
                        : arena_printf(arena, "%s: %s", code, vendor_redact(outgoing, reason));

    enum error_class class = verdict_class_of_code(codes->classes, code, CLASS_NONE);

    if (class == CLASS_NONE)
        return judge_by_status(outgoing, verdict,
                               arena_printf(arena, "%s %s", code, text_or(reason, "")));

    verdict.blame = blame_for_known(codes, code, class, verdict.blame);
    verdict.class = class;
    outgoing->has_opted_out = text_matches_any(codes->opt_outs, code);
    return verdict;
}

struct verdict vendor_judge(struct outgoing *outgoing, const struct transfer *transfer,
                            const struct answer_format *format)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    const char *status = json_find_text(arena, reply, format->status);

    if (!text_is(status, format->accepted)) {
        const char *code =
            format->code == NULL ? status : json_find_text(arena, reply, format->code);

        return vendor_refusal(outgoing, transfer, format->codes, code,
                              json_find_text(arena, reply, format->reason));
    }
    outgoing->vendor_id = json_find_text(arena, reply, format->vendor_id);
    outgoing->segments = vendor_read_segments(arena, reply, format->segments);
    return (struct verdict){ .class = CLASS_NONE };
}

const char *vendor_time(struct arena *arena, const char *format, int64_t at_ms)
{
    time_t seconds = at_ms / SECOND_MS;
    char *text = arena_alloc(arena, TIME_MAX_SIZE);
    struct tm parts;

    REQUIRE(strftime(text, TIME_MAX_SIZE, format, gmtime_r(&seconds, &parts)) > 0);
    return text;
}

const char *vendor_decimal(struct arena *arena, int64_t id)
{
    return arena_printf(arena, "%" PRId64, id);
}
