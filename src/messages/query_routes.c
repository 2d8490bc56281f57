/* Looking messages up. */
#include "messages/routes.h"

#include "base/json_write.h"
#include "engine/counters.h"
#include "messages/recipient_field.h"
#include "messages/store.h"
#include "messages/view.h"
#include "messages/wording.h"

struct list_request {
    struct message_filter filter;
    struct page_request page;
};

struct listing {
    struct txn *txn;
    struct op *op;
    struct map messages; /* by id */
    struct map templates;
};

static void put_message(struct listing *listing, struct buf *out, struct message *message)
{
    wording_preview(listing->op->context, listing->txn, &listing->templates, message);
    message_view_put(out, message, caller_is_masked(request_of(listing->op)->caller));
}

static void run_get(struct txn *txn, struct op *op)
{
    struct message *message = route_find_message(txn, request_of(op), DB_NO_LOCK);
    struct listing listing = { txn, op, .templates = map_in(txn->arena) };

    if (message != NULL)
        put_message(&listing, &op->reply, message);
}

static void read_list(struct request *request, struct fields *query)
{
    const struct messages *messages = request->op.context;
    struct list_request *asked = request_new_input(request, sizeof *asked);
    struct message_filter *filter = &asked->filter;

    filter->tenant = request->caller->tenant;
    filter->channel = fields_choice(query, "channel", channel_names, CHANNEL_COUNT, CHANNEL_COUNT);
    filter->has_channel = filter->channel != CHANNEL_COUNT;
    filter->recipient = message_query_recipient(messages->settings, query, filter->channel);
    filter->state =
        fields_choice(query, "state", message_state_names, MESSAGE_STATE_COUNT, MESSAGE_ANY_STATE);
    filter->reference = fields_text(query, "reference", JOB_MAX_REFERENCE);
    page_refuse_empty(query, "reference");
    filter->topic = fields_text(query, "topic", MESSAGE_MAX_TOPIC);
    page_refuse_empty(query, "topic");
    asked->page = page_read(query);
}

static void put_listed(void *context, int64_t id, struct buf *out)
{
    struct listing *listing = context;
    struct message *message = map_get_id(&listing->messages, id);

    if (message != NULL)
        put_message(listing, out, message);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *asked = op->input;
    struct page page = page_start(txn, asked->page);
    struct listing listing = { txn, op, map_in(txn->arena), map_in(txn->arena) };

    message_store_collect(txn, &page, &asked->filter);
    message_store_load(txn, page.ids, DB_NO_LOCK, &listing.messages);
    page_write(&page, &op->reply, put_listed, &listing);
}

static void run_counts(struct txn *txn, struct op *op)
{
    struct list channels = counters_list(txn, MESSAGE_COUNTS, request_of(op)->caller->tenant);

    json_begin_object(&op->reply, NULL);
    json_begin_object(&op->reply, "counts");
    for (enum message_state state = MESSAGE_QUEUED; state < MESSAGE_STATE_COUNT; state++) {
        int64_t total = 0;

        LIST_EACH (struct counts, counts, &channels)
            total += counts->of[state];
        json_put_int(&op->reply, message_state_names[state], total);
    }
    json_end_object(&op->reply);
    json_end_object(&op->reply);
}

static const struct op_kind get_kind = { .run = run_get, .reads_only = true };
static const struct op_kind list_kind = { .run = run_list, .reads_only = true };
static const struct op_kind counts_kind = { .run = run_counts, .reads_only = true };

static const struct route routes[] = {
    { "GET", "/v1/messages", ROLE_VIEWER, .read = read_list, .kind = &list_kind },
    { "GET", "/v1/messages/counts", ROLE_VIEWER, .kind = &counts_kind },
    { "GET", "/v1/messages/{id}", ROLE_VIEWER, .kind = &get_kind },
};

const struct routes message_query_routes = { routes, COUNT_OF(routes) };
