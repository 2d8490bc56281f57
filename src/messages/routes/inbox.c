/* These routes show a user's inbox: the messages on the channel `inbox` that have been sent. */
#include "messages/routes/routes.h"

#include "messages/channels/recipient.h"

/* One commit marks this many messages as read. */
#define MARK_SLICE 1000

struct mark_request {
    struct message_filter unread;
    bool marks_all;
    struct db_args ids;
};

static struct message_filter read_user(struct request *request)
{
    const char *fault = NULL;
    const char *user =
        recipient_parse(request->arena, CHANNEL_INBOX, request->params[0], NULL, &fault);

    if (user == NULL)
        request_refuse_param(request, "user", fault);
    return (struct message_filter){
        .tenant = request->caller->tenant,
        .recipient = user,
        .state = MESSAGE_SENT,
        .has_channel = true,
        .channel = CHANNEL_INBOX,
    };
}

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *input = NEW_INPUT(list_request, request);

    input->filter = read_user(request);
    input->filter.is_unread = fields_bool(query, "unread", false);
    input->page = page_read(query);
}

static void put_listed(struct txn *txn, struct op *op, void *record)
{
    const struct message *message = record;
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct buf *out = &op->reply;

    (void)txn;
    json_begin_object(out, NULL);
    json_put_id(out, "id", message->id);
    json_put_text(out, "kind", message_kind_names[message->kind]);
    json_put_text(out, "subject", is_masked ? NULL : message->subject);
    json_put_text(out, "text", is_masked ? NULL : message->body);
    json_put_raw(out, "params", slice_of(is_masked ? NULL : message->params));
    json_put_text(out, "reference", is_masked ? NULL : message->reference);
    json_put_time(out, "sent_at", message->job->finished_at);
    json_put_bool(out, "read", message->read_at != 0);
    json_put_time(out, "read_at", message->read_at);
    json_end_object(out);
}

static void end_with_unread(struct txn *txn, struct buf *out, const struct message_filter *user)
{
    json_put_int(out, "unread", message_store_count_unread(txn, user->tenant, user->recipient));
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct list_request *input = INPUT_OF(list_request, op);
    struct page page = page_start(txn, input->page);

    message_store_search(txn, &page, &input->filter);
    page_write_unclosed(txn, op, &page, message_store_read(txn, page.ids, DB_NO_LOCK), put_listed);
    end_with_unread(txn, &op->reply, &input->filter);
}

static void read_mark(struct request *request, struct fields *body)
{
    struct mark_request *input = NEW_INPUT(mark_request, request);
    struct list ids = fields_texts(body, "ids", REQUEST_MAX_ITEMS);

    input->unread = read_user(request);
    input->unread.is_unread = true;
    input->marks_all = !fields_has(body, "ids");
    input->ids = db_args_in(request->arena, ids.count);
    request->op.weight = input->marks_all ? MARK_SLICE : ids.count;

    LIST_EACH (const char, text, &ids) {
        int64_t id = request_parse_id(text);

        if (id == 0)
            fields_refuse(body, "ids", "must be ids of messages");
        db_args_add(&input->ids, db_int(id));
    }
    db_ids_make_distinct(&input->ids);
}

static void run_mark(struct txn *txn, struct op *op)
{
    const struct mark_request *input = INPUT_OF(mark_request, op);
    const struct message_filter *user = &input->unread;
    struct db_args ids =
        input->marks_all ? message_store_newest(txn, user, MARK_SLICE) : input->ids;
    struct list found = message_store_fetch(txn, ids);
    struct list unread = list_in(txn->arena);

    LIST_EACH (struct message, message, &found) {
        if (strcmp(message->tenant, user->tenant) == 0 &&
            strcmp(message->recipient, user->recipient) == 0 && message->state == MESSAGE_SENT &&
            message->read_at == 0)
            list_append(&unread, message);
    }
    message_store_mark_read(txn, &unread);

    if (input->marks_all && ids.count > MARK_SLICE) {
        txn_continue(op, op->kind);
        return;
    }
    json_begin_object(&op->reply, NULL);
    end_with_unread(txn, &op->reply, user);
}

const struct route inbox_routes[] = {
    { "GET", "/v1/inbox/{user}", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "POST", "/v1/inbox/{user}/read", MAY_SEND, .read = read_mark, .kind = OP_WRITE(run_mark) },
    { 0 },
};
