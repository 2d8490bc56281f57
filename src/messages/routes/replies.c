/* This route lists what customers have written back. */
#include "messages/routes/routes.h"

#include "messages/intake/recipient_field.h"
#include "messages/replies/replies.h"

struct reply_query {
    const char *sender;
    struct page_request page;
};

static void read_list(struct request *request, struct fields *fields)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct reply_query *query = NEW_INPUT(reply_query, request);

    query->sender = message_query_sender(messages->settings, fields);
    query->page = page_read(fields);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct reply_query *query = INPUT_OF(reply_query, op);
    const struct caller *caller = request_of(op)->caller;
    struct list replies = reply_store_list(txn, caller->tenant, query->sender, query->page);
    const struct customer_reply *last = page_trim(&replies, query->page.limit);

    page_begin(&op->reply);
    LIST_EACH (struct customer_reply, reply, &replies)
        reply_view_put(&op->reply, reply, caller_is_masked(caller));
    page_end_at(&op->reply, last == NULL ? 0 : last->id);
}

const struct route reply_routes[] = {
    { "GET", "/v1/replies", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { 0 },
};
