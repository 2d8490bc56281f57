/* The handler of queues that have a URL: each job is posted as a Standard Webhook. */
#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/jobs/runner/attempt.h"
#include "core/jobs/view.h"
#include "core/outbound/webhook_signature.h"

/* A job has done its work even if its result cannot be kept. But the steps that follow a step would
 * go on with a wrong input, so a step then fails. */
static struct verdict judge_success(struct attempt *attempt, struct slice body)
{
    struct slice result = json_find(attempt->arena, body, "/result");
    bool is_too_large =
        result.size > JOB_MAX_RESULT || attempt->transfer.reply.size == TRANSFER_MAX_REPLY;
    bool is_step = attempt->subject != NULL;

    if (is_too_large && is_step)
        return (struct verdict){ .class = CLASS_PERMANENT,
                                 .error = "the step's result exceeds the limit of 64 KB" };
    if (!is_too_large && json_kind(result) != JSON_KIND_NULL)
        attempt->report.result = result;
    return (struct verdict){ .class = CLASS_NONE };
}

static void read_delay(struct verdict *verdict, const char *text)
{
    int64_t delay_ms;

    if (text != NULL && duration_parse(text, &delay_ms)) {
        verdict->retry_after_ms = min_i64(delay_ms, YEAR_MS);
        verdict->is_wait_exact = true;
    }
}

static struct verdict judge(struct attempt *attempt)
{
    struct verdict verdict = verdict_from_status(&attempt->transfer);
    struct slice body = json_or_repaired(attempt->arena, buf_slice(&attempt->transfer.reply));

    if (verdict.class == CLASS_NONE)
        return judge_success(attempt, body);

    struct slice trace = slice_of(json_find_text(attempt->arena, body, "/trace"));
    enum error_class class = error_class_parse(json_find_text(attempt->arena, body, "/class"));
    const char *error = json_find_text(attempt->arena, body, "/error");

    /* A reply that names a class comes from the job's own code, so the endpoint is working. */
    if (class != CLASS_NONE) {
        verdict.class = class;
        verdict.blame = BLAME_ITEM;
        read_delay(&verdict, json_find_text(attempt->arena, body, "/delay"));
    }
    if (error != NULL) {
        verdict.error = error;
        verdict.is_error_private = true;
    }
    if (trace.data != NULL)
        verdict.trace = text_excerpt(attempt->arena, trace, JOB_MAX_TRACE);
    return verdict;
}

static void begin(struct attempt *attempt)
{
    struct transfer *transfer = &attempt->transfer;

    /* Ids are not reused even after a restore, so the job's own id serves the receiver as a key. */
    const char *id = arena_printf(attempt->arena, "job_%" PRId64, attempt->report.job_id);

    list_append(&transfer->headers, "Content-Type: application/json");
    webhook_add_headers(&transfer->headers, &attempt->runner->queue->signing_keys, id,
                        clock_wall_ms() / SECOND_MS, transfer->body);
    attempt_transfer(attempt, judge);
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    (void)context;
    LIST_EACH (struct job, job, started) {
        struct attempt *attempt = attempt_new(runner, txn, job, begin);
        struct buf body = buf_in(attempt->arena);

        json_begin_object(&body, NULL);
        job_view_put_work(&body, job);
        json_put_text(&body, "queue", job->queue);
        json_end_object(&body);

        attempt->subject = (void *)arena_strdup(attempt->arena, job->step);
        attempt->transfer.url = runner->queue->url;
        attempt->transfer.timeout_ms = runner->queue->timeout_ms;
        attempt->transfer.body = buf_slice(&body);
    }
}

const struct job_handler push_handler = { .noun = "job", .start = start };
