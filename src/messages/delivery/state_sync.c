#include "core/jobs/events.h"
#include "core/jobs/store/job_store.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/content.h"
#include "messages/delivery/delivery.h"
#include "messages/records/store.h"
#include "messages/records/view.h"

struct following {
    const struct messages *messages;
    struct txn *txn;
    struct list new_jobs;
    struct list failures; /* messages that count against their phones */
    struct map templates;
    struct list misfits; /* These were retried, but no longer fit their templates. */
    struct map faults;   /* It has the cause of each of those, by id. */
};

static void announce(struct following *following, const struct message *message, const char *type)
{
    struct jobs *jobs = following->messages->jobs;
    struct buf data = buf_in(following->txn->arena);

    if (!events_wanted(jobs, message->tenant, type))
        return;
    message_view_put(&data, message, false);

    struct event event = {
        message->tenant, type, message->reference, buf_slice(&data), message->recipient,
    };

    events_make(jobs, following->txn, &following->new_jobs, event);
}

static bool was_accepted(enum message_state state)
{
    return state == MESSAGE_SENT || state == MESSAGE_DELIVERED || state == MESSAGE_UNDELIVERED;
}

/* One that bida itself turned away, as suppressed or capped, says nothing new of the phone. */
static bool counts_against_phone(const struct message *message)
{
    bool is_given_up = message->state == MESSAGE_FAILED || message->state == MESSAGE_EXPIRED;

    return channel_of(message)->is_capped && (message->state == MESSAGE_UNDELIVERED ||
                                              (is_given_up && message->job->has_ended_attempt));
}

/* Its template may have been corrected since. */
static void start_afresh(struct following *following, struct message *message)
{
    static const struct content no_edit;
    struct err err = { .rc = RC_OK };

    message->inquiry_id = 0;
    if (message->template_name == NULL ||
        content_revise(following->messages, following->txn, &following->templates, &no_edit,
                       message, &err) == RC_OK)
        return;

    list_append(&following->misfits, message);
    map_put_id(&following->faults, message->id, arena_strdup(following->txn->arena, err.detail));
}

/* They must not go out in the words that someone has just corrected. */
static void hold_misfits(const struct following *following)
{
    struct txn *txn = following->txn;
    struct db_args ids = db_args_in(txn->arena, following->misfits.count);

    LIST_EACH (struct message, message, &following->misfits)
        db_args_add(&ids, db_int(message->id));

    struct list jobs = job_store_fetch(txn, ids, DB_LOCK);

    LIST_EACH (struct job, job, &jobs)
        job_refuse(job, moment_of(txn), CLASS_CONTENT, map_get_id(&following->faults, job->id));
    jobs_save(following->messages->jobs, txn, &jobs);
}

static void follow_one(struct following *following, struct message *message)
{
    struct txn *txn = following->txn;
    enum message_state before = message->original->state;

    message_sync_state(message);
    if (message->state == before)
        return;

    message_store_count(txn, message->original, -1);
    message_store_count(txn, message, 1);
    txn_signal(txn, message_wait_key(message->id), 0);

    if (message_is_erased(message) && message->job->payload_size > 0)
        job_store_replace_payload(txn, message->job, slice_of(""));
    if (message->state == MESSAGE_QUEUED && message->job->ended_by == ENDED_BY_PERSON)
        start_afresh(following, message);
    if (message->state == MESSAGE_UNKNOWN)
        status_query_open(following->messages, txn, message, &following->new_jobs);
    if (counts_against_phone(message))
        list_append(&following->failures, message);

    /* A receipt can overtake the reply, and whoever listens for `sent` must still hear it. */
    if (was_accepted(message->state) && !was_accepted(before) && message->state != MESSAGE_SENT)
        announce(following, message, message_event_types[MESSAGE_SENT]);
    announce(following, message, message_event_types[message->state]);
}

struct alert_cause state_sync_failures_cause(const char *tenant, const char *recipient)
{
    return (struct alert_cause){ tenant, "phone_failures", recipient };
}

static void raise_for_phone(const struct following *following, const struct message *message,
                            int64_t threshold)
{
    struct arena *arena = following->txn->arena;
    const char *phone = recipient_shown(arena, message->recipient, true);
    struct alarm alarm = {
        .cause = state_sync_failures_cause(message->tenant, message->recipient),
        .subject = phone,
        .detail = arena_printf(arena,
                               "More than %" PRId64 " texts to %s have failed within a day. The "
                               "latest: bida messages %" PRId64,
                               threshold, phone, message->id),
        .lasts_ms = DAY_MS,
        .is_minor = true,
    };

    alerts_raise(following->messages->node->alerts, following->txn, alarm);
}

static void window_counter_failures(const struct following *following)
{
    struct txn *txn = following->txn;
    int64_t threshold = following->messages->node->alerts->settings->thresholds.phone_failures;
    struct window too_many = { threshold + 1, DAY_MS };
    struct list names = list_in(txn->arena);

    if (threshold == UNLIMITED || following->failures.count == 0)
        return;
    LIST_EACH (struct message, message, &following->failures)
        list_append(&names, window_counter_name(txn->arena, message, WINDOW_COUNTER_FAILURES));

    struct map window_counters = window_counters_lock(txn, &names);

    for (size_t i = 0; i < names.count; i++) {
        struct window_counter *window_counter = map_get(&window_counters, slice_of(names.items[i]));

        window_counter_add(window_counter, moment_of(txn), too_many);
        if (window_counter_wait_ms(window_counter, too_many, txn->now_ms) > 0)
            raise_for_phone(following, following->failures.items[i], threshold);
    }
    window_counters_write(txn, &window_counters, &names);
}

void state_sync_messages(const struct messages *messages, struct txn *txn,
                         const struct list *changed)
{
    struct following following = {
        .messages = messages,
        .txn = txn,
        .new_jobs = list_in(txn->arena),
        .failures = list_in(txn->arena),
        .templates = map_in(txn->arena),
        .misfits = list_in(txn->arena),
        .faults = map_in(txn->arena),
    };

    LIST_EACH (struct message, message, changed)
        follow_one(&following, message);
    message_store_update(txn, changed);
    jobs_save(messages->jobs, txn, &following.new_jobs);
    window_counter_failures(&following);
    if (following.misfits.count > 0)
        hold_misfits(&following);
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
    message_store_write(txn, DB_DELETE, &gone);
}
