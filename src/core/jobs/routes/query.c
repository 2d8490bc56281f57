/* Looking jobs up. */
#include "core/jobs/routes/routes.h"

#include "core/jobs/search.h"
#include "core/jobs/view.h"

struct list_request {
    struct job_filter filter;
    struct page_request page;
};

struct job *route_find_job(struct txn *txn, struct request *request, enum db_locking locking)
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
    struct job *job = route_find_job(txn, request_of(op), DB_NO_LOCK);

    if (job != NULL)
        job_view_reply(txn, op, job);
}

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *asked = NEW_INPUT(list_request, request);
    struct job_filter *filter = &asked->filter;

    filter->tenant = request->caller->tenant;
    filter->queue = fields_text(query, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(query, "queue", filter->queue);
    filter->state = fields_choice(query, "state", job_state_names, JOB_STATE_COUNT, JOB_UNSTORED);
    filter->reference = fields_text(query, "reference", JOB_MAX_REFERENCE);
    page_refuse_empty(query, "reference");
    filter->class = fields_choice(query, "class", error_class_names, CLASS_COUNT, CLASS_NONE);
    asked->page = page_read(query);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *asked = INPUT_OF(list_request, op);
    struct page page = page_start(txn, asked->page);
    jobs_search(txn, &page, &asked->filter);
    page_write_records(txn, op, &page, job_store_fetch(txn, page.ids, DB_NO_LOCK), job_view_reply);
}

const struct route query_routes[] = {
    { "GET", "/v1/jobs", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "GET", "/v1/jobs/{id}", MAY_READ, .kind = OP_READ(run_get) },
    { 0 },
};
