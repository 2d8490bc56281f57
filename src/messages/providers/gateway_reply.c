#include "base/json/scan.h"
#include "base/text/text.h"
#include "messages/providers/vendor.h"

#define YES_WORDS                                                                                    \
    "ok ok[.!] success success[.!] successful succeeded sent accepted queued submitted true 成功 " \
    "发送成功 提交成功"
#define NO_WORDS                                                                           \
    "fail fail[!a-z]* failed* failure* error error[!a-z]* err err[!a-z]* false rejected* " \
    "refused* denied* invalid* insufficient* *失败* *不足* *错误* *无效*"

/* Numbers that mean the same wherever they stand: as HTTP's statuses, or below zero. */
#define YES_NUMBERS "20[012]"
#define NO_NUMBERS "-[1-9]* [45][0-9][0-9]"

static enum reading read_word(const char *value)
{
    if (text_matches_any(YES_WORDS, value))
        return READS_YES;
    return text_matches_any(NO_WORDS, value) ? READS_NO : READS_UNCLEAR;
}

/* Some gateways mean yes by 0, and as many by 1. */
static enum reading read_status(const char *value)
{
    if (text_matches_any(YES_NUMBERS, value))
        return READS_YES;
    return text_matches_any(NO_NUMBERS, value) ? READS_NO : read_word(value);
}

static enum reading read_code(const char *value)
{
    return value[strspn(value, "0")] == '\0' ? READS_YES : read_status(value);
}

static enum reading read_flag(const char *value)
{
    if (text_is(value, "0"))
        return READS_NO;
    return text_is(value, "1") ? READS_YES : read_word(value);
}

static enum reading read_error(const char *value)
{
    if (text_matches_any("false none no 0", value) || read_word(value) == READS_YES)
        return text_is(value, "true") ? READS_NO : READS_YES;
    return READS_NO;
}

/* It may count both, as in "成功 1 条，失败 0 条". */
static enum reading read_remark(const char *value)
{
    enum reading reading = read_word(value);
    bool is_mixed = reading == READS_NO && strstr(value, "成功") != NULL;

    return reading == READS_UNCLEAR || is_mixed ? READS_NOTHING : reading;
}

static enum reading read_id(const char *value)
{
    return text_matches_any("0 -* false", value) ? READS_UNCLEAR : READS_YES;
}

/* The first rank of which a reply has any field decides, unless a later one gainsays a yes. Names
 * are compared in lower case, without
 * "_" and "-". */
static const struct field_rule {
    int rank;
    const char *names;
    enum reading (*read)(const char *value);
    bool takes_containers;
} rules[] = {
    { 0, "success ok issuccess", read_flag, false },
    { 0, "errorclass", read_error, false },
    { 1, "code errcode errorcode errno ret retcode resultcode respcode", read_code, false },
    { 1, "status statuscode state result", read_status, false },
    { 1, "error errors err", read_error, true },
    { 2, "id sid msgid messageid smsid taskid", read_id, false },
    { 2, "msg message errmsg errormsg", read_remark, false },
};

#define RANK_COUNT 3

static enum reading read_field(struct arena *arena, const struct field_rule *rule,
                               struct slice value)
{
    enum json_kind kind = json_kind(value);
    bool is_container = kind == JSON_KIND_OBJECT || kind == JSON_KIND_ARRAY;
    const char *text = json_find_text(arena, value, "");

    if (text == NULL || *text == '\0')
        return READS_NOTHING;
    if (is_container && (!rule->takes_containers || json_count(value) == 0))
        return READS_NOTHING;
    return rule->read(text_lower(arena, text));
}

static enum reading read_rank(struct arena *arena, struct slice object, int rank)
{
    struct json_walk walk = json_walk(object);
    bool has[READING_COUNT] = { false };

    while (json_next(&walk)) {
        const char *name = text_lower(arena, text_or(json_find_text(arena, walk.name, ""), ""));

        name = text_replace(arena, text_replace(arena, name, "_", ""), "-", "");
        for (size_t i = 0; i < COUNT_OF(rules); i++) {
            if (rules[i].rank == rank && text_matches_any(rules[i].names, name))
                has[read_field(arena, &rules[i], walk.value)] = true;
        }
    }
    if (has[READS_NO])
        return has[READS_YES] ? READS_UNCLEAR : READS_NO;
    if (has[READS_UNCLEAR])
        return READS_UNCLEAR;
    return has[READS_YES] ? READS_YES : READS_NOTHING;
}

/* An envelope may say only that the request was well formed. */
static bool says_no_anywhere(struct arena *arena, struct slice object)
{
    struct slice inner = json_find(arena, object, "/data");

    for (int rank = 0; rank < RANK_COUNT; rank++) {
        if (read_rank(arena, object, rank) == READS_NO)
            return true;
        if (json_kind(inner) == JSON_KIND_OBJECT && read_rank(arena, inner, rank) == READS_NO)
            return true;
    }
    return false;
}

static enum reading read_object(struct arena *arena, struct slice object)
{
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        enum reading reading = read_rank(arena, object, rank);

        if (reading == READS_YES && says_no_anywhere(arena, object))
            return READS_UNCLEAR;
        if (reading != READS_NOTHING)
            return reading;
    }
    return json_count(object) == 0 ? READS_YES : READS_UNCLEAR;
}

enum reading gateway_reply_read(struct arena *arena, const char *text)
{
    struct slice json = json_or_absent(slice_of(text));

    if (*text == '\0')
        return READS_YES;

    /* A gateway that takes lists answers with one. */
    if (json_kind(json) == JSON_KIND_ARRAY && json_count(json) == 1)
        json = json_find(arena, json, "/0");
    if (json_kind(json) == JSON_KIND_OBJECT)
        return read_object(arena, json);

    /* A number that is not below zero may be the message's id, or an error's. */
    const char *word = text_lower(arena, text_or(json_find_text(arena, json, ""), text));

    return text_matches_any("-[1-9]*", word) ? READS_NO : read_word(word);
}
