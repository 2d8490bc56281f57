#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/delivery.h"
#include "messages/records/store.h"

#define LEAST_CONCURRENCY 16

/* For the look's job to be leased and its answer stored. */
#define MARGIN_MS (10 * SECOND_MS)

/* When to look, in multiples of `ask_after` since the attempt: by default from 3 s to an hour. */
static const int64_t look_times[] = { 1, 10, 40, 200, 1200 };

/* From this look on, a send that is missing from a whole list is taken not to have happened. */
#define FIRST_CONCLUSIVE_LOOK 2

/* How far back the phone's other messages are checked, for a report that names no message. */
#define RIVALS_CHECKED 50
#define RIVAL_WINDOW_MS DAY_MS

/* The provider that can be asked about the job's latest attempt, or NULL. */
static const struct provider *provider_to_ask(const struct messages *messages,
                                              const struct job *job)
{
    if (job->error_class != CLASS_UNKNOWN)
        return NULL;

    const struct provider *provider = message_settings_provider(messages->settings, job->provider);

    return provider != NULL && provider->type->ask != NULL ? provider : NULL;
}

static struct job *make_look(const struct messages *messages, struct txn *txn,
                             struct message *message, const struct provider *provider,
                             size_t number)
{
    int64_t ended_at = history_last_time(txn->arena, message->job, "/ended_at");
    const char *payload = arena_printf(txn->arena, "[%" PRId64 ",%zu]", message->id, number);
    struct job model = {
        .tenant = message->tenant,
        .queue = messages->status_query_queue.name,
        .priority = message->job->priority,
        .run_at = ended_at + look_times[number] * provider->ask_after_ms,
        .payload = slice_of(payload),
    };
    struct job *job = jobs_make(txn, model, 0);

    message->inquiry_id = job->id;
    return job;
}

static bool is_look_to_come(struct txn *txn, const struct message *message)
{
    const struct job *look = job_store_find(txn, message->tenant, message->inquiry_id, DB_NO_LOCK);

    return look != NULL && !job_state_is_final(look->state);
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

    /* After an outage, the look may be queued behind many others. */
    if (message->inquiry_id != 0)
        return wait_ms < spare_ms && is_look_to_come(txn, message) ? wait_ms : 0;

    list_append(made, make_look(messages, txn, message, provider, 0));
    return max_i64(1, min_i64(wait_ms, spare_ms));
}

/* Whether the message still waits for the answer to the look that has this job. */
static bool awaits(const struct message *message, int64_t look_id)
{
    return message != NULL && message->inquiry_id == look_id &&
           (message->state == MESSAGE_QUEUED || message->state == MESSAGE_UNKNOWN);
}

static struct verdict read_answer(struct attempt *attempt)
{
    struct question *question = attempt->subject;

    question->provider->type->read_answer(question, &attempt->transfer);
    return (struct verdict){ .class = CLASS_NONE };
}

static void ask(struct attempt *attempt)
{
    const struct question *question = attempt->subject;
    const struct provider *provider = question->provider;

    attempt->transfer.timeout_ms = provider->timeout_ms;
    provider->type->ask(question, clock_wall_ms(), &attempt->transfer);
    attempt_transfer(attempt, read_answer);
}

static struct message *find_message(struct txn *txn, int64_t id, enum db_locking locking)
{
    return list_first(message_store_read(txn, DB_ARGS(db_int(id)), locking));
}

static int64_t payload_number(struct txn *txn, const struct job *job, const char *pointer)
{
    return request_parse_id(json_find_text(txn->arena, job->payload, pointer));
}

static void start_look(const struct messages *messages, struct runner *runner, struct txn *txn,
                       struct job *job)
{
    const struct message *message = find_message(txn, payload_number(txn, job, "/0"), DB_NO_LOCK);
    const struct provider *provider =
        awaits(message, job->id) ? provider_to_ask(messages, message->job) : NULL;

    if (provider == NULL) {
        job_succeed(job, moment_of(txn));
        return;
    }

    struct attempt *attempt = attempt_new(runner, txn, job, ask);
    struct question *question = arena_alloc(attempt->arena, sizeof *question);

    *question = (struct question){
        .number = (size_t)payload_number(txn, job, "/1"),
        .arena = attempt->arena,
        .provider = provider,
        .id = message->id,
        .to = arena_strdup(attempt->arena, message->recipient),
        .started_at = history_last_time(txn->arena, message->job, "/started_at"),
        .ended_at = history_last_time(txn->arena, message->job, "/ended_at"),
        .receipts = list_in(attempt->arena),
    };
    attempt->subject = question;
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    LIST_EACH (struct job, job, started)
        start_look(context, runner, txn, job);
}

/* Whether another message to the phone may have left a send that bida has no id for. */
static bool has_rival_in(struct txn *txn, const char *tenant, const struct question *question)
{
    struct message_filter filter = { .tenant = tenant, .recipient = question->to };
    struct list jobs =
        job_store_fetch(txn, message_store_newest(txn, &filter, RIVALS_CHECKED), DB_NO_LOCK);

    LIST_EACH (struct job, job, &jobs) {
        bool is_recent = history_last_time(txn->arena, job, "/ended_at") >
                         question->started_at - RIVAL_WINDOW_MS;
        bool is_in_doubt = job->state == JOB_RUNNING ||
                           (is_recent && history_has(txn->arena, job, "/outcome", "unknown"));

        if (job->id != question->id && is_in_doubt)
            return true;
    }
    return false;
}

/* The vendor's list has the sends of every tenant that shares the provider. */
static bool has_rival(struct txn *txn, const struct runner *asking, const struct question *question)
{
    LIST_EACH (struct runner, runner, &asking->jobs->runners) {
        if (runner->queue == asking->queue && provider_serves(question->provider, runner->tenant) &&
            has_rival_in(txn, runner->tenant, question))
            return true;
    }
    return false;
}

/* Those of the vendor's reports that are about the message. */
static struct list own_receipts(struct txn *txn, const struct attempt *attempt)
{
    const struct question *question = attempt->subject;
    struct list own = list_in(txn->arena);

    LIST_EACH (struct receipt, found, &question->receipts) {
        if (found->message_id == 0 &&
            (vendor_ids_owner(txn, found) != 0 || has_rival(txn, attempt->runner, question)))
            continue;

        struct receipt *receipt = arena_alloc(txn->arena, sizeof *receipt);

        *receipt = *found;
        receipt->message_id = question->id;
        list_append(&own, receipt);
    }
    return own;
}

static bool may_resend_held(const struct messages *messages, struct txn *txn,
                            const struct message *message, const struct question *question)
{
    return question->is_list_whole && question->number >= FIRST_CONCLUSIVE_LOOK &&
           !message_is_erased(message) &&
           message->job->attempt < jobs_policy(messages->jobs, txn, message->job).max_attempts;
}

/* The vendor did not answer, or knows nothing of the message. */
static void go_on_without(const struct messages *messages, struct txn *txn,
                          const struct attempt *attempt)
{
    const struct question *question = attempt->subject;
    struct message *message = find_message(txn, question->id, DB_LOCK);
    size_t next = question->number + 1;

    if (!awaits(message, attempt->report.job_id) || message->job->state == JOB_RUNNING)
        return;

    if (message->state == MESSAGE_QUEUED || may_resend_held(messages, txn, message, question)) {
        job_resume(message->job, moment_of(txn));
        jobs_save_one(messages->jobs, txn, message->job);
    } else if (next < COUNT_OF(look_times)) {
        struct list changed = list_of(txn->arena, message);

        jobs_save_one(messages->jobs, txn,
                      make_look(messages, txn, message, question->provider, next));
        message_store_update(txn, &changed);
    }
}

static void take_answers(void *context, struct txn *txn, const struct list *attempts)
{
    const struct messages *messages = AS_FEATURE(messages, context);

    LIST_EACH (struct attempt, attempt, attempts) {
        struct list receipts = own_receipts(txn, attempt);

        vendor_ids_meet(txn, &receipts);
        receipts_apply(messages, txn, &receipts);
        if (receipts.count == 0 && attempt->report.is_accepted)
            go_on_without(messages, txn, attempt);
    }
}

struct queue status_query_queue(struct messages *messages)
{
    static const struct job_handler handler = {
        .noun = "a question to a vendor",
        .start = start,
        .reported = take_answers,
    };

    struct queue queue = {
        .name = "@inquiries",
        .retry = retry_default,
        .concurrency = max_i64(LEAST_CONCURRENCY, messages->queues[DEFAULT_CHANNEL].concurrency),
        .handler = &handler,
        .handler_context = messages,
    };

    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++)
        queue.timeout_ms = max_i64(queue.timeout_ms, messages->queues[channel].timeout_ms);
    return queue;
}
