#include "messages/traces.h"

#include <ctype.h>
#include <stdio.h>

#include "base/json_scan.h"
#include "base/text.h"
#include "messages/messages.h"
#include "messages/phone.h"
#include "messages/recipient.h"

static bool is_person(struct arena *arena, const struct person *person, struct slice value)
{
    struct slice typed = json_decode(arena, value);
    const char *fault = NULL;

    if (typed.size == 0 || typed.size > RECIPIENT_MAX_SIZE)
        return false;
    return text_is(recipient_guess(arena, arena_text(arena, typed), person->country, &fault),
                   person->recipient);
}

bool person_is_in_json(struct arena *arena, const struct person *person, struct slice json)
{
    enum json_kind kind = json_kind(json);
    struct json_walk walk = json_walk(json);

    if (kind == JSON_KIND_STRING || kind == JSON_KIND_NUMBER)
        return is_person(arena, person, json);
    while (json_next(&walk)) {
        if (person_is_in_json(arena, person, walk.value))
            return true;
    }
    return false;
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
    const char *scope = keys_full_name(txn->arena, person->tenant, MESSAGE_KEY_SCOPE, "");
    struct list keys = keys_starting_with(txn, scope, cursor->after_name, TRACE_STEP_ROWS);
    struct list erased = list_in(txn->arena);

    (void)context;
    LIST_EACH (struct key_row, key, &keys) {
        snprintf(cursor->after_name, sizeof cursor->after_name, "%s", key->name);
        if (!is_in_key(person, key->name + strlen(scope)))
            continue;
        if (key->last_state == NULL)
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
    .why_kept = "they belong to messages to other recipients",
    .step = search_keys,
};
