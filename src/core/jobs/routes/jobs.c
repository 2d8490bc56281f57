/* The routes that post, look up, retry and cancel jobs. */
#include "core/jobs/routes/routes.h"

#include "core/api/action_log.h"
#include "core/api/keys.h"
#include "core/api/precondition.h"
#include "core/jobs/draft.h"
#include "core/jobs/manual.h"
#include "core/jobs/store/job_store.h"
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

static void read_job(void *drafts, struct request *request, struct fields *item, struct slice json)
{
    list_append(drafts, draft_read_job(request, item, json, request->params[0]));
}

static void read_post(struct request *request, struct fields *none)
{
    struct list *drafts = NEW_INPUT(list, request);

    *drafts = list_in(request->arena);
    route_read_queue(request, none);
    if (fields_ok(none))
        request_items(request, read_job);
}

static void make_jobs(struct txn *txn, struct request *request, struct list *made,
                      struct map *by_id)
{
    LIST_EACH (struct draft, draft, request->op.input) {
        if (!draft->creation.is_new)
            continue;

        struct job *job = draft_make_job(draft, txn, request->caller->tenant, request->params[0]);

        list_append(made, job);
        map_put_id(by_id, job->id, job);
    }
}

static void answer_post(struct txn *txn, struct request *request, const struct map *by_id)
{
    request_begin_items(request);
    LIST_EACH (struct draft, draft, request->op.input) {
        struct job *job = map_get_id(by_id, draft->creation.id);

        if (!keys_answer_briefly(request, &draft->creation,
                                 job ? job_state_names[job->state] : NULL))
            job_view_put(txn, &request->op.reply, job, VIEW_WHOLE);
    }
    request_end_items(request);
}

static void run_posts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct list accepted = list_in(txn->arena);
    struct list made = list_in(txn->arena);
    struct map by_id = map_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct request *request = request_of(op);

        if (jobs_use_queue(jobs, txn, request->caller->tenant, request->params[0], &op->err))
            list_append(&accepted, op);
    }

    keys_resolve(txn, &accepted);
    LIST_EACH (struct op, op, &accepted) {
        if (op->err.rc == RC_OK)
            make_jobs(txn, request_of(op), &made, &by_id);
    }
    jobs_save(jobs, txn, &made);

    struct db_args repeated_ids = draft_repeated_ids(txn, &accepted, &by_id);
    struct list repeated = job_store_fetch(txn, repeated_ids, DB_NO_LOCK);

    LIST_EACH (struct job, job, &repeated)
        map_put_id(&by_id, job->id, job);
    LIST_EACH (struct op, op, &accepted) {
        if (op->err.rc == RC_OK)
            answer_post(txn, request_of(op), &by_id);
    }
}

static const struct op_kind post_kind = { .run_all = run_posts };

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

static void run_get(struct txn *txn, struct op *op)
{
    struct job *job = find_job(txn, request_of(op), DB_NO_LOCK);

    if (job != NULL)
        job_view_reply(txn, op, job);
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
    bulk_retry_read(request, body, scope);
}

const struct route job_routes[] = {
    { "POST", "/v1/queues/{queue}/jobs", MAY_POST, .read = read_post, .kind = &post_kind,
      .takes_items = true, .allows_sources = true },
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
