/* This route erases everything that is stored about one recipient, with the erasers of every
 * feature. It commits slice by slice, so a call that fails half-way can be made again. */
#include "core/files/files.h"
#include "messages/records/fallbacks.h"
#include "messages/records/references.h"
#include "messages/routes/routes.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text/text.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/person_index.h"
#include "messages/channels/phone.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"
#include "messages/replies/replies.h"

#define MAX_ERASERS 24

struct progress {
    size_t steps_done;
    struct erasure_cursor cursors[MAX_ERASERS];
};

/* A step is an eraser, with the feature that it belongs to. */
struct step {
    const struct eraser *eraser;
    void *self;
};

struct erasure {
    const char *recipient;
    const char *reason;
    bool keeps_suppression;
    struct step steps[MAX_ERASERS];
    size_t step_count;
    struct progress committed;
    struct progress pending;
};

static struct person_match identify(const struct person *person, struct arena *arena,
                                    struct slice typed)
{
    const char *fault = NULL;

    if (typed.size == 0 || typed.size > RECIPIENT_MAX_SIZE)
        return (struct person_match){ 0 };

    const char *found = recipient_guess(arena, arena_text(arena, typed), person->country, &fault);
    bool is_alike =
        found != NULL && recipient_channel(found) == recipient_channel(person->recipient);
    bool is_person = text_is(found, person->recipient);

    return (struct person_match){ is_person, is_alike && !is_person };
}

static struct person person_of(const struct messages *messages, struct arena *arena,
                               const char *tenant, const char *recipient)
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
    struct db_args ids = message_store_newest(txn, &whose, PRUNE_SLICE);
    struct list found = message_store_fetch(txn, ids);
    struct list file_ids = references_files(txn->arena, &found);
    bool has_more = erase_jobs(self, txn, ids, cursor);

    files_delete_unused(txn, &file_ids);
    return has_more;
}

/* Takes the person out of the copies and the fallbacks of messages to others. */
static bool erase_contacts(void *self, struct txn *txn, const struct person *person,
                           struct erasure_cursor *cursor)
{
    const struct messages *messages = AS_FEATURE(messages, self);
    const char *recipient = person->recipient;
    struct list found = message_store_read(
        txn, references_find_contact(txn, person->tenant, recipient, PRUNE_SLICE), DB_LOCK);
    struct list file_ids = references_files(txn->arena, &found);
    struct list changed_jobs = list_in(txn->arena);

    LIST_EACH (struct message, message, &found) {
        message->extras = extras_without(txn->arena, message->extras, recipient);
        message->fallbacks = fallbacks_without(txn->arena, message->fallbacks, recipient);
        if (message->fallbacks == NULL && (message->job->flags & JOB_HAS_FALLBACK) != 0) {
            message->job->flags &= ~JOB_HAS_FALLBACK;
            list_append(&changed_jobs, message->job);
        }
    }

    message_store_update(txn, &found);
    jobs_save(messages->jobs, txn, &changed_jobs);
    files_delete_unused(txn, &file_ids);
    cursor->erased += (int64_t)found.count;
    return found.count > 0;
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

/* A match inside a longer number or word does not count. */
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
    { "mentions", NULL, erase_contacts },
    { "messages", NULL, erase_messages },
    { "replies", NULL, reply_store_erase },
    { "events", NULL, erase_events },
    { "keys",
      "these keys belong to a job, a batch or someone else's message, and are deleted some time "
      "after it",
      erase_keys },
    { 0 },
};

static void read_erasure(struct request *request, struct fields *body)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const struct list *features = &messages->node->features;
    struct erasure *erasure = NEW_INPUT(erasure, request);

    erasure->recipient = route_read_recipient(request);
    erasure->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    erasure->keeps_suppression = fields_bool(body, "keep_suppression", false);
    request->op.weight = PRUNE_SLICE;

    for (size_t i = features->count; i > 0; i--) {
        const struct feature_state *state = list_at(features, i - 1);

        for (const struct eraser *eraser = state->feature->erasers;
             eraser != NULL && eraser->what != NULL; eraser++) {
            REQUIRE(erasure->step_count < MAX_ERASERS);
            erasure->steps[erasure->step_count++] = (struct step){ eraser, state->self };
        }
    }
}

static void put_counts(struct buf *out, const struct erasure *erasure)
{
    const struct erasure_cursor *cursors = erasure->pending.cursors;

    for (size_t i = 0; i < erasure->step_count; i++)
        json_put_int(out, erasure->steps[i].eraser->what, cursors[i].erased);

    json_begin_array(out, "kept");
    for (size_t i = 0; i < erasure->step_count; i++) {
        if (cursors[i].kept == 0)
            continue;
        json_begin_object(out, NULL);
        json_put_text(out, "what", erasure->steps[i].eraser->what);
        json_put_int(out, "count", cursors[i].kept);
        json_put_text(out, "why", erasure->steps[i].eraser->why_kept);
        json_end_object(out);
    }
    json_end_array(out);
}

static void finish(struct txn *txn, struct request *request, const struct erasure *erasure,
                   const struct person *person)
{
    const struct suppression *suppression =
        suppressions_find(txn, person->tenant, person->recipient, DB_LOCK);
    struct buf *out = &request->op.reply;

    LIST_EACH (const char, spelling, &person->spellings) {
        window_counters_erase(txn, person->tenant, spelling);
        alerts_erase(txn, state_sync_failures_cause(person->tenant, spelling));
    }
    if (suppression != NULL && !erasure->keeps_suppression)
        suppressions_delete(txn, suppression);

    json_begin_object(out, NULL);
    put_counts(out, erasure);
    json_put_bool(out, "suppressed", suppression != NULL && erasure->keeps_suppression);
    json_end_object(out);
    route_log_recipient_action(txn, request, "erase", person->recipient, erasure->reason,
                               json_find_int(txn->arena, buf_slice(out), "/messages"));
}

static void run_erasure(struct txn *txn, struct op *op)
{
    struct erasure *erasure = INPUT_OF(erasure, op);
    struct progress *progress = &erasure->pending;
    struct person person =
        person_of(op->context, txn->arena, request_of(op)->caller->tenant, erasure->recipient);

    *progress = erasure->committed;
    txn_copy_on_commit(txn, &erasure->committed, progress, sizeof *progress);
    for (; progress->steps_done < erasure->step_count; progress->steps_done++) {
        const struct step *step = &erasure->steps[progress->steps_done];

        if (step->eraser->step(step->self, txn, &person,
                               &progress->cursors[progress->steps_done])) {
            txn_continue(op, op->kind);
            return;
        }
    }
    finish(txn, request_of(op), erasure, &person);
}

const struct route erasure_routes[] = {
    { "DELETE", "/v1/recipients/{to}", MAY_ERASE, .read = read_erasure,
      .kind = OP_WRITE(run_erasure) },
    { 0 },
};
