#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/jobs/events.h"
#include "core/jobs/store/job_store.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/content.h"
#include "messages/delivery/delivery.h"
#include "messages/records/store.h"
#include "messages/records/view.h"

struct state_sync {
    const struct messages *messages;
    struct txn *txn;
    struct list new_jobs;
    struct list failures;  /* These messages count towards the alert about a failing phone. */
    struct list given_up;  /* These are copies of the messages that fall back. */
    struct list overtaken; /* These have got through, although they had fallen back. */
    struct map templates;
    struct list unrenderable; /* These were retried, but no longer fit their templates. */
    struct map faults;        /* It has the cause of each of those, by id. */
};

static void make_event(struct state_sync *sync, const struct message *message, const char *type)
{
    struct jobs *jobs = sync->messages->jobs;
    struct buf data = buf_in(sync->txn->arena);

    if (!events_wanted(jobs, message->tenant, type))
        return;
    message_view_put_in_event(&data, message);

    struct event event = {
        message->tenant, type, message->reference, buf_slice(&data), message->recipient,
    };

    events_make(jobs, sync->txn, &sync->new_jobs, event);
}

/* A message that bida itself refused, as suppressed or capped, says nothing about the phone. */
static bool counts_against_phone(const struct message *message)
{
    bool is_given_up = message->state == MESSAGE_FAILED || message->state == MESSAGE_EXPIRED;

    return channel_of(message)->is_capped && (message->state == MESSAGE_UNDELIVERED ||
                                              (is_given_up && message->job->has_ended_attempt));
}

/* A person has retried the message, and may have corrected its template first. */
static void render_again(struct state_sync *sync, struct message *message)
{
    static const struct content no_edit;
    struct err err = { .rc = RC_OK };

    message->status_query_id = 0;
    if (message->template_name == NULL ||
        content_edit(sync->messages, sync->txn, &sync->templates, &no_edit, message, &err) == RC_OK)
        return;

    list_append(&sync->unrenderable, message);
    map_put_id(&sync->faults, message->id, arena_strdup(sync->txn->arena, err.detail));
}

/* These messages must not go out with the old content that someone has just corrected. */
static void hold_unrenderable(const struct state_sync *sync)
{
    struct txn *txn = sync->txn;
    struct db_args ids = db_args_in(txn->arena, sync->unrenderable.count);

    LIST_EACH (struct message, message, &sync->unrenderable)
        db_args_add(&ids, db_int(message->id));

    struct list jobs = job_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct job, job, &jobs)
        job_refuse(job, moment_of(txn), CLASS_CONTENT, map_get_id(&sync->faults, job->id));
    jobs_save(sync->messages->jobs, txn, &jobs);
}

/* The message is no dead letter, so only this alert tells that its template needs mending. */
static void raise_held_alert(const struct state_sync *sync, const struct message *message)
{
    struct arena *arena = sync->txn->arena;
    struct alert_draft draft = {
        .cause = { message->tenant, "fallback_for_content",
                   text_or(message->template_name, channel_names[message->channel]) },
        .subject = arena_printf(arena, "messages/%" PRId64, message->id),
        .detail = arena_printf(arena,
                               "A message on the channel %s was refused for its content, so its "
                               "fallback is sent instead. To see why: bida messages %" PRId64,
                               channel_names[message->channel], message->id),
        .lasts_ms = DAY_MS,
        .is_minor = true,
    };

    alerts_raise(sync->messages->node->alerts, sync->txn, draft);
}

static void hand_on(struct state_sync *sync, struct message *message)
{
    struct message *before = arena_alloc(sync->txn->arena, sizeof *before);

    message->fell_back_to = txn_new_id(sync->txn);
    *before = *message;
    message->fallbacks = NULL;
    list_append(&sync->given_up, before);

    counters_change(sync->txn, FALLBACK_COUNTS, message->tenant, channel_names[message->channel])
        ->of[0]++;
    if (message_state_of(message->job) == MESSAGE_HELD)
        raise_held_alert(sync, message);
}

/* A late receipt has shown that the customer has the message, so its fallback is not needed. */
static void withdraw_fallbacks(const struct state_sync *sync)
{
    struct txn *txn = sync->txn;

    LIST_EACH (struct message, message, &sync->overtaken) {
        struct message *last = message_store_lock_last_of_chain(txn, message->fell_back_to);
        const char *reason =
            arena_printf(txn->arena, "message %" PRId64 " got through", message->id);

        if (last != NULL && job_withdraw(last->job, moment_of(txn), "fallback", reason))
            jobs_save_one(sync->messages->jobs, txn, last->job);
    }
}

static void sync_message(struct state_sync *sync, struct message *message)
{
    struct txn *txn = sync->txn;
    enum message_state before = message->original->state;

    if ((message->job->flags & JOB_HAS_FALLEN_BACK) != 0 && message->fallbacks != NULL)
        hand_on(sync, message);
    message_sync_state(message);
    if (message->state == before)
        return;

    message_store_count(txn, message->original, -1);
    message_store_count(txn, message, 1);
    txn_signal(txn, message_wait_key(message->id), 0);

    if (message_is_erased(message) && message->job->payload_size > 0)
        job_store_replace_payload(txn, message->job, slice_of(""));
    if (message->state == MESSAGE_QUEUED && message->job->ended_by == ENDED_BY_PERSON)
        render_again(sync, message);
    if (message->state == MESSAGE_QUEUED)
        fallback_timers_add(txn, message, &sync->new_jobs);
    if (message->fell_back_to != 0 &&
        (message->state == MESSAGE_SENT || message->state == MESSAGE_DELIVERED))
        list_append(&sync->overtaken, message);
    if (message->state == MESSAGE_UNKNOWN)
        status_query_open(sync->messages, txn, message, &sync->new_jobs);
    if (message->is_secret)
        sync->messages->secret_changed(txn, message);
    if (counts_against_phone(message))
        list_append(&sync->failures, message);

    /* A receipt can overtake the reply, and whoever listens for `sent` must still hear it. */
    if (message_was_accepted(message->state) && !message_was_accepted(before) &&
        message->state != MESSAGE_SENT)
        make_event(sync, message, message_event_types[MESSAGE_SENT]);
    make_event(sync, message, message_event_types[message->state]);
}

struct alert_cause state_sync_failures_cause(const char *tenant, const char *recipient)
{
    return (struct alert_cause){ tenant, "phone_failures", recipient };
}

static void raise_phone_alert(const struct state_sync *sync, const struct message *message,
                              int64_t threshold)
{
    struct arena *arena = sync->txn->arena;
    const char *phone = recipient_shown(arena, message->recipient, true);
    struct alert_draft draft = {
        .cause = state_sync_failures_cause(message->tenant, message->recipient),
        .subject = phone,
        .detail = arena_printf(arena,
                               "More than %" PRId64 " SMS messages to %s have failed within a day. "
                               "To see the latest: bida messages %" PRId64,
                               threshold, phone, message->id),
        .lasts_ms = DAY_MS,
        .is_minor = true,
    };

    alerts_raise(sync->messages->node->alerts, sync->txn, draft);
}

static void count_failures(const struct state_sync *sync)
{
    struct txn *txn = sync->txn;
    int64_t threshold = sync->messages->node->alerts->settings->thresholds.phone_failures;
    struct window too_many = { threshold + 1, DAY_MS };
    struct list names = list_in(txn->arena);

    if (threshold == UNLIMITED || sync->failures.count == 0)
        return;
    LIST_EACH (struct message, message, &sync->failures)
        list_append(&names, window_counter_name(txn->arena, message, WINDOW_COUNTER_FAILURES));

    struct map counters = window_counters_lock(txn, &names);

    for (size_t i = 0; i < names.count; i++) {
        struct window_counter *counter = map_get(&counters, slice_of(names.items[i]));

        window_counter_add(counter, moment_of(txn), too_many);
        if (window_counter_wait_ms(counter, too_many, txn->now_ms) > 0)
            raise_phone_alert(sync, sync->failures.items[i], threshold);
    }
    window_counters_write(txn, &counters, &names);
}

void state_sync_messages(const struct messages *messages, struct txn *txn,
                         const struct list *changed)
{
    struct state_sync sync = {
        .messages = messages,
        .txn = txn,
        .new_jobs = list_in(txn->arena),
        .failures = list_in(txn->arena),
        .given_up = list_in(txn->arena),
        .overtaken = list_in(txn->arena),
        .templates = map_in(txn->arena),
        .unrenderable = list_in(txn->arena),
        .faults = map_in(txn->arena),
    };

    LIST_EACH (struct message, message, changed)
        sync_message(&sync, message);
    message_store_update(txn, changed);
    jobs_save(messages->jobs, txn, &sync.new_jobs);
    count_failures(&sync);
    withdraw_fallbacks(&sync);
    if (sync.given_up.count > 0)
        messages->add_fallbacks(messages, txn, &sync.given_up);
    if (sync.unrenderable.count > 0)
        hold_unrenderable(&sync);
}

void state_sync_settled(void *context, struct txn *txn, const struct list *settled)
{
    struct list changed = message_store_of_jobs(txn, settled);

    state_sync_messages(context, txn, &changed);
}

void state_sync_pruned(void *context, struct txn *txn, const struct list *pruned)
{
    struct list gone = message_store_of_jobs(txn, pruned);

    (void)context;
    LIST_EACH (struct message, message, &gone) {
        message_store_count(txn, message, -1);
        if (message->state == MESSAGE_QUEUED)
            txn_signal(txn, message_wait_key(message->id), 0);
    }
    topics_forget(txn, &gone);
    message_store_link_around(txn, &gone);
    message_store_write(txn, DB_DELETE, &gone);
}
