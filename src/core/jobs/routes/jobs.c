/* The routes that look up, retry and cancel jobs. */
#include "core/jobs/routes/routes.h"

#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/api/keys.h"
#include "core/api/precondition.h"
#include "core/jobs/draft.h"
#include "core/jobs/manual.h"
#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/unique.h"
#include "core/jobs/view.h"

struct list_request {
    struct job_filter filter;
    struct page_request page;
};

struct job_change {
    const char *reason;
    struct slice new_payload;
    bool is_confirmed;
    int64_t delay_ms;
    const char *key;
};

/* Finds the job whose id is in the path. If there is none, it refuses the request. */
static struct job *find_job(struct txn *txn, struct request *request, enum db_locking locking)
{
    int64_t id = request_parse_id(request->params[0]);
    struct job *job = job_store_find(txn, request->caller->tenant, id, locking);

    if (job != NULL && !queue_is_builtin(job->queue))
        return job;
    err_set(&request->op.err, RC_NOT_FOUND, "there is no job %.40s", request->params[0]);
    return NULL;
}

static int64_t find_blocker(const struct jobs *jobs, struct txn *txn, const struct job *job)
{
    LIST_EACH (struct job_observer, observer, &jobs->observers) {
        if (observer->find_awaited_step != NULL && job->blocked_by == BLOCKED_BY_STEPS)
            return observer->find_awaited_step(observer->context, txn, job);
    }
    return sequences_find_blocker(txn, job);
}

static void run_get(struct txn *txn, struct op *op)
{
    struct job *job = find_job(txn, request_of(op), DB_NO_LOCK);

    if (job == NULL)
        return;
    job_view_put_unclosed(txn, &op->reply, job, job_view_for(request_of(op)->caller));
    if (job_is_blocked(job))
        json_put_id(&op->reply, "blocking_job", find_blocker(op->context, txn, job));
    json_end_object(&op->reply);
}

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *input = NEW_INPUT(list_request, request);
    struct job_filter *filter = &input->filter;

    filter->tenant = request->caller->tenant;
    filter->queue = fields_text(query, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(query, "queue", filter->queue);
    filter->state = fields_choice(query, "state", job_state_names, JOB_STATE_COUNT, JOB_UNSTORED);
    filter->reference = fields_text(query, "reference", JOB_MAX_REFERENCE);
    page_refuse_empty(query, "reference");
    filter->name = fields_text(query, "name", JOB_MAX_LABEL);
    page_refuse_empty(query, "name");
    filter->group = fields_text(query, "group", JOB_MAX_LABEL);
    page_refuse_empty(query, "group");
    filter->key = fields_text(query, "key", KEY_MAX_SIZE);
    page_refuse_empty(query, "key");
    filter->tag = fields_text(query, "tag", JOB_MAX_LABEL);
    page_refuse_empty(query, "tag");
    if (filter->key != NULL && filter->tag != NULL)
        fields_refuse(query, "tag", "cannot be given together with \"key\"");
    filter->class = fields_choice(query, "class", error_class_names, CLASS_COUNT, CLASS_NONE);
    input->page = page_read(query);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *input = INPUT_OF(list_request, op);
    struct page page = page_start(txn, input->page);

    jobs_search(txn, &page, &input->filter);
    page_write_records(txn, op, &page, job_store_fetch(txn, page.ids, DB_NO_LOCK), job_view_reply);
}

static void read_reason(struct request *request, struct fields *body)
{
    NEW_INPUT(job_change, request)->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void read_retry(struct request *request, struct fields *body)
{
    read_reason(request, body);

    struct job_change *change = INPUT_OF(job_change, &request->op);
    struct slice payload = fields_raw(body, "payload", JOB_MAX_PAYLOAD);

    change->is_confirmed = fields_bool(body, "idempotency_checked", false);
    change->delay_ms = manual_read_delay(body);

    /* A client that fills in its optional fields with null does not mean to erase the payload. */
    change->new_payload = json_kind(payload) == JSON_KIND_NULL ? NO_SLICE : payload;
}

static void refuse_state(struct op *op, const struct job *job, const char *rule)
{
    err_coded(&op->err, RC_CONFLICT, "wrong_state", "job %" PRId64 " is %s; %s", job->id,
              job_state_names[job->state], rule);
}

static void run_retry(struct txn *txn, struct op *op)
{
    const struct job_change *change = INPUT_OF(job_change, op);
    struct job *job = find_job(txn, request_of(op), DB_LOCK);

    if (job == NULL || precondition_check(request_of(op), txn->arena, job->finished_at) != RC_OK)
        return;
    if (job->state != JOB_FAILED && job->state != JOB_CANCELLED) {
        refuse_state(op, job, "only a failed or cancelled job can be retried");
        return;
    }
    if (unique_is_superseded(txn, job)) {
        refuse_state(op, job,
                     "a later job with the same unique value has a newer payload, so retry that or "
                     "post again");
        return;
    }
    if (change->new_payload.data != NULL &&
        jobs_check_manual(op->context, txn, request_of(op), job, MANUAL_EDIT) != RC_OK)
        return;
    if (manual_check_retry(op->context, txn, request_of(op), job, change->reason,
                           change->is_confirmed) != RC_OK)
        return;

    if (change->new_payload.data != NULL) {
        struct list only = list_of(txn->arena, job);

        job_store_load_payloads(txn, &only);
        manual_record_edit(txn, request_of(op), job, "jobs",
                           list_of(txn->arena, &(struct replaced){ "payload", job->payload,
                                                                   change->new_payload }));
        job_store_replace_payload(txn, job, change->new_payload);
    }
    manual_retry(op->context, txn, request_of(op), job, "jobs",
                 (struct retry_options){ change->reason, change->delay_ms });

    if (job_has_sequence(job)) {
        sequences_apply(txn);
        job = find_job(txn, request_of(op), DB_NO_LOCK);
    }
    if (job != NULL)
        job_view_put(txn, &op->reply, job, VIEW_WHOLE);
}

static void cancel(struct txn *txn, struct op *op, struct job *job)
{
    const struct job_change *change = INPUT_OF(job_change, op);

    if (jobs_check_manual(op->context, txn, request_of(op), job, MANUAL_CANCEL) != RC_OK)
        return;
    if (job_can_move(job, JOB_CANCELLED)) {
        if (precondition_check(request_of(op), txn->arena, job->finished_at) != RC_OK)
            return;
        manual_cancel(op->context, txn, request_of(op), job, "jobs", change->reason);
    }

    if (job->state == JOB_CANCELLED)
        job_view_put(txn, &op->reply, job, VIEW_WHOLE);
    else
        refuse_state(op, job, "only a waiting or failed job can be cancelled");
}

static void run_cancel(struct txn *txn, struct op *op)
{
    struct job *job = find_job(txn, request_of(op), DB_LOCK);

    if (job != NULL)
        cancel(txn, op, job);
}

static void read_cancel_by_key(struct request *request, struct fields *body)
{
    route_read_queue(request, body);
    read_reason(request, body);
    INPUT_OF(job_change, &request->op)->key = fields_text(body, "key", KEY_MAX_SIZE);
    fields_require(body, "key");
}

static void run_cancel_by_key(struct txn *txn, struct op *op)
{
    const struct request *request = request_of(op);
    const struct job_change *change = INPUT_OF(job_change, op);
    const char *tenant = request->caller->tenant;
    const char *queue = request->params[0];
    int64_t id = keys_find(txn, keys_full_name(txn->arena, tenant, queue, change->key));
    struct job *job = job_store_find(txn, tenant, id, DB_LOCK);

    if (job != NULL)
        cancel(txn, op, job);
    else
        err_set(&op->err, RC_NOT_FOUND, "no job in %s has the key \"%s\"", queue, change->key);
}

static void read_bulk_retry(struct request *request, struct fields *body)
{
    struct bulk_scope scope = {
        .jobs = request->op.context,
        .queues = list_of(request->arena, request->params[0]),
        .subject = arena_printf(request->arena, "queues/%s", request->params[0]),
    };

    route_read_queue(request, body);
    scope.name = fields_text(body, "name", JOB_MAX_LABEL);
    bulk_retry_read(request, body, scope);
}

const struct route job_routes[] = {

    { "GET", "/v1/jobs", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "GET", "/v1/jobs/{id}", MAY_READ, .kind = OP_READ(run_get) },
    { "POST", "/v1/jobs/{id}/retry", MAY_RETRY, .read = read_retry, .kind = OP_WRITE(run_retry) },
    { "POST", "/v1/jobs/{id}/cancel", MAY_CANCEL, .read = read_reason, .kind = OP_WRITE(run_cancel),
      .allows_sources = true },
    { "POST", "/v1/queues/{queue}/cancel", MAY_CANCEL, .read = read_cancel_by_key,
      .kind = OP_WRITE(run_cancel_by_key), .allows_sources = true },
    { "POST", "/v1/queues/{queue}/retry", MAY_RETRY, .read = read_bulk_retry,
      .kind = &bulk_retry_kind, .urgency = URGENCY_BULK },
    { 0 },
};
