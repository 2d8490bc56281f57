#include "base/json/scan.h"
#include "base/text/text.h"
#include "messages/providers/vendor.h"

#define SUCCESS_WORDS                                                                         \
    "ok ok[.!] success success[.!] successful succeeded sent accepted queued submitted true " \
    "成功 发送成功 提交成功"
#define FAILURE_WORDS                                                                      \
    "fail fail[!a-z]* failed* failure* error error[!a-z]* err err[!a-z]* false rejected* " \
    "refused* denied* invalid* insufficient* *失败* *不足* *错误* *无效*"

/* HTTP statuses and negative numbers mean the same in any field. */
#define SUCCESS_NUMBERS "20[012]"
#define FAILURE_NUMBERS "-[1-9]* [45][0-9][0-9]"

static enum reply_meaning read_word(const char *value)
{
    if (text_matches_any(SUCCESS_WORDS, value))
        return REPLY_ACCEPTED;
    return text_matches_any(FAILURE_WORDS, value) ? REPLY_REFUSED : REPLY_UNCLEAR;
}

/* Some gateways report success with 0, and as many with 1. */
static enum reply_meaning read_status(const char *value)
{
    if (text_matches_any(SUCCESS_NUMBERS, value))
        return REPLY_ACCEPTED;
    return text_matches_any(FAILURE_NUMBERS, value) ? REPLY_REFUSED : read_word(value);
}

static enum reply_meaning read_code(const char *value)
{
    return value[strspn(value, "0")] == '\0' ? REPLY_ACCEPTED : read_status(value);
}

static enum reply_meaning read_flag(const char *value)
{
    if (text_is(value, "0"))
        return REPLY_REFUSED;
    return text_is(value, "1") ? REPLY_ACCEPTED : read_word(value);
}

static enum reply_meaning read_error(const char *value)
{
    if (text_matches_any("false none no 0", value) || read_word(value) == REPLY_ACCEPTED)
        return text_is(value, "true") ? REPLY_REFUSED : REPLY_ACCEPTED;
    return REPLY_REFUSED;
}

/* A message may count both outcomes, as in "成功 1 条，失败 0 条". */
static enum reply_meaning read_message(const char *value)
{
    enum reply_meaning meaning = read_word(value);
    bool is_mixed = meaning == REPLY_REFUSED && strstr(value, "成功") != NULL;

    return meaning == REPLY_UNCLEAR || is_mixed ? REPLY_NO_SIGNAL : meaning;
}

static enum reply_meaning read_id(const char *value)
{
    return text_matches_any("0 -* false", value) ? REPLY_UNCLEAR : REPLY_ACCEPTED;
}

/* The first rank for which a reply has a field decides, unless a later one contradicts a success.
 * Names are compared in lower case, without "_" and "-". */
static const struct field_rule {
    int rank;
    const char *names;
    enum reply_meaning (*read)(const char *value);
    bool takes_containers;
} rules[] = {
    { 0, "success ok issuccess", read_flag, false },
    { 0, "errorclass", read_error, false },
    { 1, "code errcode errorcode errno ret retcode resultcode respcode", read_code, false },
    { 1, "status statuscode state result", read_status, false },
    { 1, "error errors err", read_error, true },
    { 2, "id sid msgid messageid smsid taskid", read_id, false },
    { 2, "msg message errmsg errormsg", read_message, false },
};

#define RANK_COUNT 3

static enum reply_meaning read_field(struct arena *arena, const struct field_rule *rule,
                                     struct slice value)
{
    enum json_kind kind = json_kind(value);
    bool is_container = kind == JSON_KIND_OBJECT || kind == JSON_KIND_ARRAY;
    const char *text = json_find_text(arena, value, "");

    if (text == NULL || *text == '\0')
        return REPLY_NO_SIGNAL;
    if (is_container && (!rule->takes_containers || json_count(value) == 0))
        return REPLY_NO_SIGNAL;
    return rule->read(text_lower(arena, text));
}

static enum reply_meaning read_rank(struct arena *arena, struct slice object, int rank)
{
    struct json_walk walk = json_walk(object);
    bool has[REPLY_MEANING_COUNT] = { false };

    while (json_next(&walk)) {
        const char *name = text_lower(arena, text_or(json_find_text(arena, walk.name, ""), ""));

        name = text_replace(arena, text_replace(arena, name, "_", ""), "-", "");
        for (size_t i = 0; i < COUNT_OF(rules); i++) {
            if (rules[i].rank == rank && text_matches_any(rules[i].names, name))
                has[read_field(arena, &rules[i], walk.value)] = true;
        }
    }
    if (has[REPLY_REFUSED])
        return has[REPLY_ACCEPTED] ? REPLY_UNCLEAR : REPLY_REFUSED;
    if (has[REPLY_UNCLEAR])
        return REPLY_UNCLEAR;
    return has[REPLY_ACCEPTED] ? REPLY_ACCEPTED : REPLY_NO_SIGNAL;
}

/* An envelope may say only that the request was well formed. */
static bool has_refusal(struct arena *arena, struct slice object)
{
    struct slice inner = json_find(arena, object, "/data");

    for (int rank = 0; rank < RANK_COUNT; rank++) {
        if (read_rank(arena, object, rank) == REPLY_REFUSED)
            return true;
        if (json_kind(inner) == JSON_KIND_OBJECT && read_rank(arena, inner, rank) == REPLY_REFUSED)
            return true;
    }
    return false;
}

static enum reply_meaning read_object(struct arena *arena, struct slice object)
{
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        enum reply_meaning meaning = read_rank(arena, object, rank);

        if (meaning == REPLY_ACCEPTED && has_refusal(arena, object))
            return REPLY_UNCLEAR;
        if (meaning != REPLY_NO_SIGNAL)
            return meaning;
    }
    return json_count(object) == 0 ? REPLY_ACCEPTED : REPLY_UNCLEAR;
}

enum reply_meaning gateway_reply_read(struct arena *arena, const char *text)
{
    struct slice json = json_or_absent(slice_of(text));

    if (*text == '\0')
        return REPLY_ACCEPTED;

    /* A gateway that takes lists answers with one. */
    if (json_kind(json) == JSON_KIND_ARRAY && json_count(json) == 1)
        json = json_find(arena, json, "/0");
    if (json_kind(json) == JSON_KIND_OBJECT)
        return read_object(arena, json);

    /* A number that is not below zero may be the message's id, or an error's. */
    const char *word = text_lower(arena, text_or(json_find_text(arena, json, ""), text));

    return text_matches_any("-[1-9]*", word) ? REPLY_REFUSED : read_word(word);
}
