/* The routes by which a worker reports on a job that it has leased: ack, fail, snooze and extend.
 */
#include "core/jobs/routes/routes.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/api/problem.h"
#include "core/jobs/draft.h"
#include "core/jobs/runner/report.h"
#include "core/jobs/view.h"

#define NOT_THE_HOLDER "this token does not hold the lease on job %" PRId64 ", which is %s"

/* Fills `err` if the report was not accepted. */
static enum rc check_accepted(const struct report *report, struct err *err)
{
    if (report->job == NULL)
        return err_set(err, RC_NOT_FOUND, "there is no job with this id");
    if (report->is_accepted)
        return RC_OK;
    return err_coded(err, RC_CONFLICT, "lease_lost",
                     report->job->state == JOB_RUNNING ? NOT_THE_HOLDER " under another lease"
                                                       : NOT_THE_HOLDER,
                     report->job_id, job_state_names[report->job->state]);
}

static void answer_one(struct txn *txn, struct op *op)
{
    const struct reports *reports = INPUT_OF(reports, op);
    const struct report *report = list_first(reports->items);

    if (check_accepted(report, &op->err) != RC_OK)
        return;

    job_view_put_unclosed(txn, &op->reply, report->job, VIEW_WITHOUT_PAYLOAD);
    if (report->verb == REPORT_EXTEND) {
        const struct jobs *jobs = AS_FEATURE(jobs, op->context);

        json_put_bool(&op->reply, "batch_cancelled",
                      jobs_is_batch_cancelled(jobs, txn, report->job));
    }
    json_end_object(&op->reply);
}

static void answer_each(struct txn *txn, struct op *op)
{
    const struct reports *reports = INPUT_OF(reports, op);
    struct buf *out = &op->reply;

    (void)txn;
    json_begin_object(out, NULL);
    json_begin_array(out, "items");
    LIST_EACH (struct report, report, &reports->items) {
        struct err err;

        json_begin_object(out, NULL);
        json_put_id(out, "id", report->job_id);
        if (check_accepted(report, &err) == RC_OK) {
            json_put_int(out, "status", STATUS_OK);
            json_put_text(out, "state", job_state_names[report->job->state]);
        } else {
            problem_put_members(out, &err);
        }
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void start_reports(struct request *request, void (*answer)(struct txn *, struct op *))
{
    struct reports *reports = NEW_INPUT(reports, request);

    reports->tenant = request->caller->tenant;
    reports->items = list_in(request->arena);
    reports->answer = answer;
}

static struct slice read_result(struct fields *fields)
{
    struct slice result = fields_raw(fields, "result", JOB_MAX_RESULT);

    return json_kind(result) == JSON_KIND_NULL ? NO_SLICE : result;
}

static struct report *add_report(struct request *request, struct fields *fields, const char *id,
                                 enum report_verb verb)
{
    struct reports *reports = INPUT_OF(reports, &request->op);
    struct report *report = arena_zalloc(request->arena, sizeof *report);

    report->verb = verb;
    report->job_id = request_parse_id(id);
    report->result = verb == REPORT_ACK ? read_result(fields) : NO_SLICE;
    report->token = request_parse_id(fields_text(fields, "token", NUMBER_MAX_SIZE));
    list_append(&reports->items, report);
    return report;
}

static struct report *read_one(struct request *request, struct fields *body, enum report_verb verb)
{
    start_reports(request, answer_one);

    struct report *report = add_report(request, body, request->params[0], verb);

    fields_require(body, "token");
    return report;
}

static void read_ack(struct request *request, struct fields *body)
{
    read_one(request, body, REPORT_ACK);
}

/* Any value is accepted, because refusing it would lose the whole report. */
static const char *read_excerpt(struct fields *body, const char *name, size_t max_size)
{
    struct slice value = fields_raw(body, name, SIZE_MAX);

    if (json_kind(value) == JSON_KIND_NULL)
        return NULL;

    struct slice text = json_decode(body->arena, value);

    return text_excerpt(body->arena, text.data != NULL ? text : value, max_size);
}

static void read_fail(struct request *request, struct fields *body)
{
    struct verdict *verdict = &read_one(request, body, REPORT_FAIL)->verdict;

    verdict->error = read_excerpt(body, "error", JOB_MAX_ERROR);
    verdict->trace = read_excerpt(body, "trace", JOB_MAX_TRACE);
    verdict->is_error_private = true;
    verdict->class = fields_choice(body, "class", error_class_names, CLASS_COUNT, CLASS_TRANSIENT);
    verdict->retry_after_ms = fields_duration(body, "retry_after", 0, YEAR_MS, 0);
    verdict->is_wait_exact = fields_has(body, "delay");
    if (verdict->is_wait_exact && verdict->retry_after_ms != 0)
        fields_refuse(body, "delay", "cannot be given together with \"retry_after\"");
    verdict->retry_after_ms = fields_duration(body, "delay", 0, YEAR_MS, verdict->retry_after_ms);
}

static void read_snooze(struct request *request, struct fields *body)
{
    struct report *report = read_one(request, body, REPORT_SNOOZE);

    report->duration_ms = fields_duration(body, "delay", 0, LONGEST_DELAY_MS, 0);
    fields_require(body, "delay");
}

static void read_extend(struct request *request, struct fields *body)
{
    struct report *report = read_one(request, body, REPORT_EXTEND);

    report->duration_ms = fields_duration(body, "lease", 1, LONGEST_LEASE_MS, 0);
}

static void read_listed_ack(void *reports, struct request *request, struct fields *item,
                            struct slice json)
{
    (void)reports;
    (void)json;
    add_report(request, item, fields_text(item, "id", NUMBER_MAX_SIZE), REPORT_ACK);
    fields_require(item, "id");
    fields_require(item, "token");
}

static void read_acks(struct request *request, struct fields *none)
{
    (void)none;
    start_reports(request, answer_each);
    request_items(request, read_listed_ack);
}

const struct route report_routes[] = {
    { "POST", "/v1/acks", MAY_WORK, .read = read_acks, .kind = &report_kind, .takes_items = true,
      .urgency = URGENCY_VITAL, .allows_sources = true },
    { "POST", "/v1/jobs/{id}/ack", MAY_WORK, .read = read_ack, .kind = &report_kind,
      .urgency = URGENCY_VITAL, .allows_sources = true },
    { "POST", "/v1/jobs/{id}/fail", MAY_WORK, .read = read_fail, .kind = &report_kind,
      .repairs_utf8 = true, .urgency = URGENCY_VITAL, .allows_sources = true },
    { "POST", "/v1/jobs/{id}/snooze", MAY_WORK, .read = read_snooze, .kind = &report_kind,
      .urgency = URGENCY_VITAL, .allows_sources = true },
    { "POST", "/v1/jobs/{id}/extend", MAY_WORK, .read = read_extend, .kind = &report_kind,
      .urgency = URGENCY_VITAL, .allows_sources = true },
    { 0 },
};
