/* These routes look messages up. */
#include "messages/routes/routes.h"

#include "core/engine/counters.h"
#include "messages/delivery/content.h"
#include "messages/intake/recipient_field.h"
#include "messages/records/view.h"

static void run_get(struct txn *txn, struct op *op)
{
    struct message *message = route_find_message(txn, request_of(op), DB_NO_LOCK);

    if (message == NULL)
        return;
    content_preview(op->context, txn, list_of(txn->arena, message));
    message_view_reply(txn, op, message);
}

static void read_list(struct request *request, struct fields *query)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct list_request *input = NEW_INPUT(list_request, request);
    struct message_filter *filter = &input->filter;

    filter->tenant = request->caller->tenant;
    filter->channel = channel_read(query, ANY_CHANNEL);
    filter->has_channel = filter->channel != ANY_CHANNEL;
    filter->recipient = message_query_recipient(messages->settings, query, filter->channel);
    filter->state =
        fields_choice(query, "state", message_state_names, MESSAGE_STATE_COUNT, MESSAGE_ANY_STATE);
    filter->reference = fields_text(query, "reference", JOB_MAX_REFERENCE);
    page_refuse_empty(query, "reference");
    filter->topic = fields_text(query, "topic", MESSAGE_MAX_TOPIC);
    page_refuse_empty(query, "topic");
    input->page = page_read(query);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *input = INPUT_OF(list_request, op);
    struct page page = page_start(txn, input->page);
    message_store_search(txn, &page, &input->filter);

    struct list found = message_store_read(txn, page.ids, DB_NO_LOCK);

    content_preview(op->context, txn, found);
    page_write_records(txn, op, &page, found, message_view_reply);
}

static void run_counts(struct txn *txn, struct op *op)
{
    struct list all_counts = counters_list(txn, MESSAGE_COUNTS, request_of(op)->caller->tenant);

    json_begin_object(&op->reply, NULL);
    json_begin_object(&op->reply, "counts");
    for (enum message_state state = MESSAGE_QUEUED; state < MESSAGE_STATE_COUNT; state++) {
        int64_t total = 0;

        LIST_EACH (struct counts, counts, &all_counts)
            total += counts->of[state];
        json_put_int(&op->reply, message_state_names[state], total);
    }
    json_end_object(&op->reply);
    json_end_object(&op->reply);
}

const struct route message_query_routes[] = {
    { "GET", "/v1/messages", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "GET", "/v1/messages/counts", MAY_READ, .kind = OP_READ(run_counts) },
    { "GET", "/v1/messages/{id}", MAY_READ, .kind = OP_READ(run_get) },
    { 0 },
};
