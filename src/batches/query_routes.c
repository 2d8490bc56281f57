/* The routes that show batches, their members and their failures. */
#include "base/json/write.h"
#include "base/text/uuid.h"
#include "batches/batches.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/view.h"
#include "messages/delivery/content.h"
#include "messages/records/store.h"
#include "messages/records/view.h"

struct list_request {
    struct batch_filter filter;
    struct page_request page;
};

struct items_request {
    struct member_filter filter;
    struct page_request page;
};

struct items_page {
    struct txn *txn;
    struct op *op;
    struct map jobs;
    struct map messages;
};

struct batch *route_find_batch(struct txn *txn, struct request *request, enum db_locking locking)
{
    int64_t id = uuid_to_id(request->params[0]);
    struct batch *batch = batch_store_find(txn, request->caller->tenant, id, locking);

    if (batch == NULL)
        err_set(&request->op.err, RC_NOT_FOUND, "there is no batch %.40s", request->params[0]);
    return batch;
}

static void put_batch(struct txn *txn, struct op *op, void *batch)
{
    (void)txn;
    batch_view_put(&op->reply, batch, caller_is_masked(request_of(op)->caller));
}

static void run_get(struct txn *txn, struct op *op)
{
    struct batch *batch = route_find_batch(txn, request_of(op), DB_NO_LOCK);

    if (batch == NULL)
        return;

    bool is_masked = caller_is_masked(request_of(op)->caller);
    const struct callbacks *row = is_masked ? NULL : callback_store_find(txn, batch->id);

    batch_view_put_unclosed(&op->reply, batch, is_masked);
    json_put_raw(&op->reply, "payload", row == NULL ? NO_SLICE : row->batch_payload);
    json_end_object(&op->reply);
}

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *input = NEW_INPUT(list_request, request);

    input->filter.tenant = request->caller->tenant;
    page_refuse_empty(query, "name");
    input->filter.name = fields_text(query, "name", BATCH_MAX_NAME);
    input->filter.state =
        fields_choice(query, "state", batch_state_names, BATCH_STATE_COUNT, BATCH_ANY_STATE);
    input->page = page_read(query);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *input = INPUT_OF(list_request, op);
    struct page page = page_start(txn, input->page);

    batch_store_collect(txn, &page, &input->filter);
    page_write_records(txn, op, &page, batch_store_fetch(txn, page.ids, DB_NO_LOCK), put_batch);
}

static void read_items(struct request *request, struct fields *query)
{
    struct items_request *input = NEW_INPUT(items_request, request);

    input->filter.status =
        fields_choice(query, "state", member_status_names, MEMBER_STATUS_COUNT, MEMBER_NONE);
    input->filter.class = fields_choice(query, "class", error_class_names, CLASS_COUNT, CLASS_NONE);
    input->page = page_read(query);
}

static void put_item(void *context, int64_t id, struct buf *out)
{
    const struct items_page *items = context;
    struct message *message = map_get_id(&items->messages, id);
    struct job *job = map_get_id(&items->jobs, id);

    (void)out;
    if (message != NULL)
        message_view_reply(items->txn, items->op, message);
    else if (job != NULL && !queue_is_builtin(job->queue))
        job_view_reply(items->txn, items->op, job);
}

static void run_items(struct txn *txn, struct op *op)
{
    const struct items_request *input = INPUT_OF(items_request, op);
    const struct batch *batch = route_find_batch(txn, request_of(op), DB_NO_LOCK);
    const struct batches *batches = AS_FEATURE(batches, op->context);
    struct page page = page_start(txn, input->page);

    if (batch == NULL)
        return;

    jobs_search_members(txn, &page, batch->tenant, batch->id, input->filter);

    struct list jobs = batch->content == BATCH_OF_MESSAGES
                           ? list_in(txn->arena)
                           : job_store_fetch(txn, page.ids, DB_NO_LOCK);
    struct list messages = batch->content == BATCH_OF_JOBS
                               ? list_in(txn->arena)
                               : message_store_read(txn, page.ids, DB_NO_LOCK);
    struct items_page items = { txn, op, map_by_id(&jobs), map_by_id(&messages) };

    content_preview(batches->messages, txn, messages);
    page_write(&page, &op->reply, put_item, &items);
}

static bool is_of_message(struct txn *txn, const struct batch *batch, const struct cause *cause)
{
    if (batch->content != BATCH_OF_BOTH)
        return batch->content == BATCH_OF_MESSAGES;

    const struct job *example = job_store_find(txn, batch->tenant, cause->example_id, DB_NO_LOCK);

    return example != NULL && queue_is_builtin(example->queue);
}

static void run_failures(struct txn *txn, struct op *op)
{
    const struct batch *batch = route_find_batch(txn, request_of(op), DB_NO_LOCK);
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct buf *out = &op->reply;

    if (batch == NULL)
        return;

    struct causes causes = failures_list_causes(txn, batch->id);

    page_begin(out);
    LIST_EACH (struct cause, cause, &causes.list) {
        bool is_message = is_of_message(txn, batch, cause);
        enum masking for_viewer = is_message ? MASK_PHONES : MASK_ERRORS;

        json_begin_object(out, NULL);
        json_put_text(out, "class", error_class_names[cause->class]);
        json_put_text(
            out, "error",
            history_shown_error(txn->arena, cause->error, is_masked ? for_viewer : MASK_NOTHING));
        json_put_int(out, "count", cause->count);
        json_put_id(out, "example", cause->example_id);
        json_put_bool(out, "message", is_message);
        json_end_object(out);
    }
    page_end(out, NULL);
}

const struct route batch_query_routes[] = {
    { "GET", "/v1/batches", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "GET", "/v1/batches/{id}", MAY_READ, .kind = OP_READ(run_get) },
    { "GET", "/v1/batches/{id}/items", MAY_READ, .read = read_items, .kind = OP_READ(run_items) },
    { "GET", "/v1/batches/{id}/failures", MAY_READ, .read = page_read_plain,
      .kind = OP_READ(run_failures) },
    { 0 },
};
