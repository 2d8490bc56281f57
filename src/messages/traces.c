#include "messages/traces.h"

#include <ctype.h>
#include <stdio.h>

#include "base/json_scan.h"
#include "base/text.h"
#include "messages/phone.h"
#include "messages/recipient.h"

static void note_value(struct arena *arena, const struct person *person, struct slice value,
                       struct named *named)
{
    struct slice typed = json_decode(arena, value);
    const char *fault = NULL;

    if (typed.size == 0 || typed.size > RECIPIENT_MAX_SIZE)
        return;

    const char *found = recipient_guess(arena, arena_text(arena, typed), person->country, &fault);

    if (text_is(found, person->recipient))
        named->person = true;
    else if (found != NULL && recipient_channel(found) == recipient_channel(person->recipient))
        named->someone_else = true;
}

static void note_values(struct arena *arena, const struct person *person, struct slice json,
                        struct named *named)
{
    enum json_kind kind = json_kind(json);
    struct json_walk walk = json_walk(json);

    if (kind == JSON_KIND_STRING || kind == JSON_KIND_NUMBER)
        note_value(arena, person, json, named);
    while (json_next(&walk))
        note_values(arena, person, walk.value, named);
}

struct named person_find_in_json(struct arena *arena, const struct person *person,
                                 struct slice json)
{
    struct named named = { 0 };

    note_values(arena, person, json, &named);
    return named;
}

struct list person_user_ids(struct arena *arena, const struct person *person)
{
    const char *recipient = person->recipient;
    enum channel channel = recipient_channel(recipient);
    struct list ids = list_of(arena, recipient);

    if (channel == CHANNEL_INBOX)
        list_append(&ids, strchr(recipient, ':') + 1);
    if (channel == CHANNEL_SMS) {
        list_append(&ids, recipient + 1);
        list_append(&ids, phone_national(recipient, person->country));
    }
    return ids;
}

/* Not as a part of a longer number or word. */
static bool has_word(const char *text, const char *word, int (*would_extend)(int))
{
    for (const char *at = strcasestr(text, word); at != NULL; at = strcasestr(at + 1, word)) {
        if ((at == text || !would_extend((unsigned char)at[-1])) &&
            !would_extend((unsigned char)at[strlen(word)]))
            return true;
    }
    return false;
}

static bool is_in_key(const struct person *person, const char *key)
{
    const char *recipient = person->recipient;

    if (recipient_channel(recipient) != CHANNEL_SMS)
        return has_word(key, recipient, isalnum);
    return has_word(key, recipient + 1, isdigit) ||
           has_word(key, phone_national(recipient, person->country), isdigit);
}

static bool search_keys(const void *context, struct txn *txn, const struct person *person,
                        struct trace_cursor *cursor)
{
    const char *scope = keys_prefix_of_tenant(txn->arena, person->tenant);
    struct list keys = keys_starting_with(txn, scope, cursor->after_name, TRACE_STEP_ROWS);
    struct list erased = list_in(txn->arena);

    (void)context;
    LIST_EACH (struct key_row, key, &keys) {
        snprintf(cursor->after_name, sizeof cursor->after_name, "%s", key->name);
        if (!is_in_key(person, key->name + strlen(scope)))
            continue;
        if (key->expires_at == 0)
            cursor->kept++;
        else
            list_append(&erased, key);
    }
    keys_delete(txn, &erased);
    cursor->erased += (int64_t)erased.count;
    return keys.count == TRACE_STEP_ROWS;
}

const struct trace_search key_traces = {
    .what = "keys",
    .why_kept =
        "each belongs to a job, a batch or another's message, and goes some time after that",
    .step = search_keys,
};
