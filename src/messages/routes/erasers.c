/* Erases a recipient's messages, the events that report them, and the keys that name them. */
#include <ctype.h>
#include <stdio.h>

#include "base/text/text.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/person_index.h"
#include "messages/channels/phone.h"
#include "messages/channels/recipient.h"
#include "messages/records/store.h"
#include "messages/routes/routes.h"

static struct named identify(const struct person *person, struct arena *arena, struct slice typed)
{
    const char *fault = NULL;

    if (typed.size == 0 || typed.size > RECIPIENT_MAX_SIZE)
        return (struct named){ 0 };

    const char *found = recipient_guess(arena, arena_text(arena, typed), person->country, &fault);
    bool is_alike =
        found != NULL && recipient_channel(found) == recipient_channel(person->recipient);
    bool is_person = text_is(found, person->recipient);

    return (struct named){ is_person, is_alike && !is_person };
}

struct person person_of(const struct messages *messages, struct arena *arena, const char *tenant,
                        const char *recipient)
{
    const struct channel *channel = channel_of_recipient(recipient);
    struct person person = {
        .tenant = tenant,
        .recipient = recipient,
        .spellings = recipient_spellings(arena, recipient),
        .user_ids = list_of(arena, recipient),
        .country = messages->settings->default_country,
        .identify = identify,
    };

    if (channel->prefix != NULL)
        list_append(&person.user_ids, recipient + strlen(channel->prefix));
    if (channel->has_phone_numbers) {
        list_append(&person.user_ids, recipient + 1);
        list_append(&person.user_ids, phone_national(recipient, person.country));
    }
    return person;
}

static bool erase_jobs(const struct messages *messages, struct txn *txn, struct db_args ids,
                       struct erasure_cursor *cursor)
{
    struct list jobs = job_store_fetch(txn, ids, DB_LOCK);

    prune_erase(messages->jobs, txn, &jobs);
    cursor->erased += (int64_t)jobs.count;
    return jobs.count > 0;
}

static bool erase_messages(void *self, struct txn *txn, const struct person *person,
                           struct erasure_cursor *cursor)
{
    struct message_filter whose = { .tenant = person->tenant, .recipient = person->recipient };

    return erase_jobs(self, txn, message_store_newest(txn, &whose, PRUNE_SLICE), cursor);
}

static bool erase_events(void *self, struct txn *txn, const struct person *person,
                         struct erasure_cursor *cursor)
{
    bool has_more = false;

    LIST_EACH (const char, spelling, &person->spellings)
        has_more |= erase_jobs(
            self, txn, person_index_find(txn, person->tenant, spelling, PRUNE_SLICE), cursor);
    return has_more;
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

    if (!channel_of_recipient(recipient)->has_phone_numbers)
        return has_word(key, recipient, isalnum);
    return has_word(key, recipient + 1, isdigit) ||
           has_word(key, phone_national(recipient, person->country), isdigit);
}

static bool erase_keys(void *self, struct txn *txn, const struct person *person,
                       struct erasure_cursor *cursor)
{
    const char *scope = keys_prefix_of_tenant(txn->arena, person->tenant);
    struct list keys = keys_starting_with(txn, scope, cursor->after_name, ERASURE_STEP_ROWS);
    struct list erased = list_in(txn->arena);

    (void)self;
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
    return keys.count == ERASURE_STEP_ROWS;
}

const struct eraser message_erasers[] = {
    { "messages", NULL, erase_messages },
    { "events", NULL, erase_events },
    { "keys", "each belongs to a job, a batch or another's message, and goes some time after that",
      erase_keys },
    { 0 },
};
