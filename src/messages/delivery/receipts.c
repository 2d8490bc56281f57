#include "base/calendar.h"
#include "base/text/text.h"
#include "core/jobs/rules/fallback.h"
#include "core/jobs/rules/history.h"
#include "messages/cost/days.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"
#include "messages/providers/redact.h"
#include "messages/records/store.h"
#include "messages/templates/params.h"
#include "messages/usage/usage.h"

static bool is_about(struct txn *txn, const struct receipt *receipt, const struct message *message)
{
    const char *name = receipt->provider->name;

    if (message == NULL || !provider_serves(receipt->provider, message->tenant))
        return false;
    if (text_is(message->job->provider, name) ||
        (message->job->flags & JOB_STOPPED_BY_RESTORE) != 0)
        return true;

    /* An earlier provider's failure to deliver says nothing about a later provider's copy. */
    return receipt->state != MESSAGE_UNDELIVERED &&
           history_has(txn->arena, message->job, "/provider", name);
}

/* Viewers see the error, and it may quote the text. */
static const char *without_content(struct arena *arena, const char *error,
                                   const struct message *message)
{
    struct list params = params_list(arena, message->params);
    struct list private = list_in(arena);

    if (message->body != NULL)
        list_append(&private, message->body);
    LIST_EACH (struct text_pair, param, &params)
        list_append(&private, param->value);
    if (error == NULL)
        return NULL;

    /* By now a code has usually been erased, so any long number may be it. */
    return redact(arena, message->is_secret ? redact_numbers(arena, error) : error, &private);
}

static void apply(struct txn *txn, const struct receipt *receipt, struct message *message)
{
    struct job *job = message->job;

    if (receipt->state != MESSAGE_SENT && receipt_outranks(receipt->state, message->receipt)) {
        message->receipt = receipt->state;
        message->receipt_at = txn->now_ms;
        message->receipt_error = without_content(txn->arena, receipt->error, message);
    }
    if (job->state == JOB_SUCCEEDED)
        return;

    if (job->state == JOB_CANCELLED)
        job->flags &= ~JOB_HAS_FALLBACK;
    if (job->state != JOB_RUNNING)
        job->provider = receipt->provider->name;
    job_confirm(job, moment_of(txn), receipt->provider->name, "the provider says that it took it");
}

static void fall_back_if_undelivered(const struct jobs *jobs, struct txn *txn,
                                     const struct message *message)
{
    if (message->receipt == MESSAGE_UNDELIVERED && message->fallbacks != NULL &&
        job_may_fall_back(message->job, moment_of(txn)) &&
        !jobs_is_batch_cancelled(jobs, txn, message->job) &&
        !suppressions_forbid_fallback(txn, message))
        job_fall_back(message->job);
}

static struct charge charge_of_attempt(const struct messages *messages, const struct txn *txn,
                                       const struct receipt *receipt, const struct message *message)
{
    int64_t started_at = message->job->started_at;
    int64_t date_ms = started_at == 0 ? txn->date_ms : calendar_date_of(started_at);

    return charge_for(message, receipt->provider, day_at(messages->settings->timezone, date_ms));
}

/* Every attempt seemed to fail and was refunded, but the vendor has sent the message after all. */
static bool is_unpaid(struct arena *arena, const struct job *job)
{
    return job->state != JOB_SUCCEEDED && job->state != JOB_RUNNING &&
           !history_has(arena, job, "/outcome", "unknown");
}

/* Brings the usage into line with the receipt, whose count of segments replaces bida's. */
static void correct_usage(const struct messages *messages, struct usage_changes *usage,
                          const struct receipt *receipt, struct message *message)
{
    bool is_new = is_unpaid(usage->txn->arena, message->job);
    bool is_recount = receipt->segments != 0 && receipt->segments != message->segments &&
                      (is_new || text_is(message->job->provider, receipt->provider->name));

    if (message->segments == 0 || (!is_new && !is_recount))
        return;

    struct charge estimated = charge_of_attempt(messages, usage->txn, receipt, message);

    if (is_recount)
        message->segments = receipt->segments;

    struct charge billed = charge_of_attempt(messages, usage->txn, receipt, message);

    if (!is_new)
        usage_remove(usage, &estimated);
    usage_add(usage, &billed);
}

void receipts_apply(const struct messages *messages, struct txn *txn, const struct list *receipts)
{
    struct db_args ids = db_args_in(txn->arena, receipts->count);

    LIST_EACH (struct receipt, receipt, receipts)
        db_args_add(&ids, db_int(receipt->message_id));
    db_ids_make_distinct(&ids);

    struct list found = message_store_read(txn, ids, DB_LOCK);
    struct map by_id = map_by_id(&found);
    struct list confirmed = list_in(txn->arena);
    struct list changed_jobs = list_in(txn->arena);
    struct list sent_before = list_in(txn->arena);
    struct usage_changes usage = usage_changes_in(txn);

    LIST_EACH (struct receipt, receipt, receipts) {
        struct message *message = map_get_id(&by_id, receipt->message_id);

        if (is_about(txn, receipt, message)) {
            correct_usage(messages, &usage, receipt, message);
            apply(txn, receipt, message);
        }
    }
    usage_write(&usage);

    LIST_EACH (struct message, message, &found) {
        const struct job *job = message->job;

        if (message->receipt != message->original->receipt)
            fall_back_if_undelivered(messages->jobs, txn, message);
        if (job->state != job->original->state || job->flags != job->original->flags)
            list_append(&changed_jobs, job);

        if (job->state != job->original->state) {
            list_append(&confirmed, message);
        } else if (message->receipt != message->original->receipt ||
                   message->segments != message->original->segments) {
            list_append(&sent_before, message);
        }
    }

    /* Saving a job updates its message's state from the stored receipt, so that is stored first. */
    message_store_update(txn, &confirmed);
    jobs_save(messages->jobs, txn, &changed_jobs);
    state_sync_messages(messages, txn, &sent_before);
}
