#include "base/calendar.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/delivery.h"
#include "messages/records/store.h"

#define MIN_CONCURRENCY 16

/* This allows for leasing the query's job and storing its answer. */
#define MARGIN_MS (10 * SECOND_MS)

/* Queries run at these multiples of `ask_after` from the attempt: by default, 3 s to an hour. */
static const int64_t query_times[] = { 1, 10, 40, 200, 1200 };

/* From this query on, a send that is missing from a complete list is taken as not sent. */
#define FIRST_CONCLUSIVE_QUERY 2

/* These limit the search of a phone's other messages, when a report names no message. */
#define OTHER_SENDS_CHECKED 50
#define OTHER_SENDS_WINDOW_MS DAY_MS

/* Returns the provider that can be asked about the job's latest attempt, or NULL. */
static const struct provider *provider_to_ask(const struct messages *messages,
                                              const struct job *job)
{
    /* After a restore, it is not known which provider to ask, or about which time. */
    if (job->error_class != CLASS_UNKNOWN || (job->flags & JOB_STOPPED_BY_RESTORE) != 0)
        return NULL;

    const struct provider *provider = message_settings_provider(messages->settings, job->provider);

    return provider != NULL && provider->type->compose_query != NULL ? provider : NULL;
}

static struct job *make_query_job(const struct messages *messages, struct txn *txn,
                                  struct message *message, const struct provider *provider,
                                  size_t number)
{
    int64_t end_date = history_last_time(txn->arena, message->job, "/ended_at");

    /* The attempt may have ended in this very transaction, before a step of the date was known. */
    int64_t ended_at = min_i64(calendar_time_of(end_date), txn->now_ms);
    const char *payload = arena_printf(txn->arena, "[%" PRId64 ",%zu]", message->id, number);
    struct job model = {
        .tenant = message->tenant,
        .queue = messages->status_query_queue.name,
        .priority = message->job->priority,
        .run_at = ended_at + query_times[number] * provider->ask_after_ms,
        .payload = slice_of(payload),
    };
    struct job *job = jobs_make(txn, model, 0);

    message->status_query_id = job->id;
    return job;
}

static bool is_query_pending(struct txn *txn, const struct message *message)
{
    const struct job *query_job =
        job_store_find(txn, message->tenant, message->status_query_id, DB_NO_LOCK);

    return query_job != NULL && !job_state_is_final(query_job->state);
}

int64_t status_query_open(const struct messages *messages, struct txn *txn, struct message *message,
                          struct list *made)
{
    const struct job *job = message->job;
    const struct provider *provider = provider_to_ask(messages, job);

    if (provider == NULL)
        return 0;

    /* A slow answer must not use up the time in which a resend is still of use. */
    int64_t spare_ms = job->expires_at == 0 ? UNLIMITED : (job->expires_at - txn->now_ms) / 2;
    int64_t wait_ms = provider->ask_after_ms + provider->timeout_ms + MARGIN_MS;

    /* After an outage, the query may be queued behind many others. */
    if (message->status_query_id != 0)
        return wait_ms < spare_ms && is_query_pending(txn, message) ? wait_ms : 0;

    list_append(made, make_query_job(messages, txn, message, provider, 0));
    return max_i64(1, min_i64(wait_ms, spare_ms));
}

/* Returns whether the message still waits for the answer to the query that has this job. */
static bool awaits(const struct message *message, int64_t query_id)
{
    return message != NULL && message->status_query_id == query_id &&
           (message->state == MESSAGE_QUEUED || message->state == MESSAGE_UNKNOWN);
}

static struct verdict read_query_reply(struct attempt *attempt)
{
    struct status_query *query = attempt->subject;

    query->provider->type->read_query_reply(query, &attempt->transfer);
    return (struct verdict){ .class = CLASS_NONE };
}

static void compose_query(struct attempt *attempt)
{
    const struct status_query *query = attempt->subject;
    const struct provider *provider = query->provider;

    attempt->transfer.timeout_ms = provider->timeout_ms;
    provider->type->compose_query(query, clock_wall_ms(), &attempt->transfer);
    attempt_transfer(attempt, read_query_reply);
}

static struct message *find_message(struct txn *txn, int64_t id, enum db_locking locking)
{
    return list_first(message_store_read(txn, DB_ARGS(db_int(id)), locking));
}

static int64_t payload_number(struct txn *txn, const struct job *job, const char *pointer)
{
    return request_parse_id(json_find_text(txn->arena, job->payload, pointer));
}

static void start_query(const struct messages *messages, struct runner *runner, struct txn *txn,
                        struct job *job)
{
    const struct message *message = find_message(txn, payload_number(txn, job, "/0"), DB_NO_LOCK);
    const struct provider *provider =
        awaits(message, job->id) ? provider_to_ask(messages, message->job) : NULL;

    if (provider == NULL) {
        job_succeed(job, moment_of(txn));
        return;
    }

    struct attempt *attempt = attempt_new(runner, txn, job, compose_query);
    struct status_query *query = arena_alloc(attempt->arena, sizeof *query);

    *query = (struct status_query){
        .number = (size_t)payload_number(txn, job, "/1"),
        .arena = attempt->arena,
        .provider = provider,
        .id = message->id,
        .to = arena_strdup(attempt->arena,
                           recipient_shown(attempt->arena, message->recipient, false)),
        .started_at = history_last_time(txn->arena, message->job, "/started_at"),
        .ended_at = history_last_time(txn->arena, message->job, "/ended_at"),
        .receipts = list_in(attempt->arena),
    };
    attempt->subject = query;
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    LIST_EACH (struct job, job, started)
        start_query(context, runner, txn, job);
}

/* Returns whether another message to the phone may have caused a send that bida has no id for. */
static bool tenant_has_unknown_send(struct txn *txn, const char *tenant,
                                    const struct status_query *query)
{
    struct message_filter filter = { .tenant = tenant, .recipient = query->to };
    struct list jobs =
        job_store_fetch(txn, message_store_newest(txn, &filter, OTHER_SENDS_CHECKED), DB_NO_LOCK);

    LIST_EACH (struct job, job, &jobs) {
        bool is_recent = history_last_time(txn->arena, job, "/ended_at") >
                         query->started_at - OTHER_SENDS_WINDOW_MS;
        bool is_in_doubt = job->state == JOB_RUNNING ||
                           (is_recent && history_has(txn->arena, job, "/outcome", "unknown"));

        if (job->id != query->id && is_in_doubt)
            return true;
    }
    return false;
}

/* The vendor's list has the sends of every tenant that shares the provider. */
static bool has_other_unknown_send(struct txn *txn, const struct runner *asking,
                                   const struct status_query *query)
{
    LIST_EACH (struct runner, runner, &asking->jobs->runners) {
        if (runner->queue == asking->queue && provider_serves(query->provider, runner->tenant) &&
            tenant_has_unknown_send(txn, runner->tenant, query))
            return true;
    }
    return false;
}

/* Returns those of the vendor's reports that are about the message. */
static struct list own_receipts(struct txn *txn, const struct attempt *attempt)
{
    const struct status_query *query = attempt->subject;
    struct list own = list_in(txn->arena);

    LIST_EACH (struct receipt, found, &query->receipts) {
        if (found->message_id == 0 && (vendor_ids_owner(txn, found) != 0 ||
                                       has_other_unknown_send(txn, attempt->runner, query)))
            continue;

        struct receipt *receipt = arena_alloc(txn->arena, sizeof *receipt);

        *receipt = *found;
        receipt->message_id = query->id;
        list_append(&own, receipt);
    }
    return own;
}

static bool may_resend_held(const struct messages *messages, struct txn *txn,
                            const struct message *message, const struct status_query *query)
{
    return query->is_list_complete && query->number >= FIRST_CONCLUSIVE_QUERY &&
           !message_is_erased(message) &&
           message->job->attempt < jobs_policy(messages->jobs, txn, message->job).max_attempts;
}

/* The vendor did not answer, or knows nothing of the message. */
static void resend_or_query_again(const struct messages *messages, struct txn *txn,
                                  const struct attempt *attempt)
{
    const struct status_query *query = attempt->subject;
    struct message *message = find_message(txn, query->id, DB_LOCK);
    size_t next = query->number + 1;

    if (!awaits(message, attempt->report.job_id) || message->job->state == JOB_RUNNING)
        return;

    if (message->state == MESSAGE_QUEUED || may_resend_held(messages, txn, message, query)) {
        job_resume(message->job, moment_of(txn));
        jobs_save_one(messages->jobs, txn, message->job);
    } else if (next < COUNT_OF(query_times)) {
        struct list changed = list_of(txn->arena, message);

        jobs_save_one(messages->jobs, txn,
                      make_query_job(messages, txn, message, query->provider, next));
        message_store_update(txn, &changed);
    }
}

static void apply_replies(void *context, struct txn *txn, const struct list *attempts)
{
    const struct messages *messages = AS_FEATURE(messages, context);

    LIST_EACH (struct attempt, attempt, attempts) {
        struct list receipts = own_receipts(txn, attempt);

        vendor_ids_match(txn, &receipts);
        receipts_apply(messages, txn, &receipts);
        if (receipts.count == 0 && attempt->report.is_accepted)
            resend_or_query_again(messages, txn, attempt);
    }
}

struct queue status_query_queue(struct messages *messages)
{
    static const struct job_handler handler = {
        .noun = "vendor status query",
        .start = start,
        .reported = apply_replies,
    };

    struct queue queue = {
        .name = "@inquiries",
        .retry = retry_default,
        .concurrency = max_i64(MIN_CONCURRENCY, messages->queues[DEFAULT_CHANNEL].concurrency),
        .handler = &handler,
        .handler_context = messages,
    };

    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++)
        queue.timeout_ms = max_i64(queue.timeout_ms, messages->queues[channel].timeout_ms);
    return queue;
}
