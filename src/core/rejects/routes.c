#include "core/rejects/routes.h"

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "core/api/action_log.h"

#define SLICE 50
#define MOST_IDS 1000

struct listing {
    struct reject_owner reject_owner;
    struct page_request page;
};

struct progress {
    int64_t started_at;
    int64_t after_id;
    size_t ids_done;
    int64_t count;
    int64_t refused; /* again, and at once */
};

struct order {
    struct reject_owner reject_owner;
    reject_taker *take;
    const void *subject;
    const char *reason;
    bool has_ids;
    struct db_args ids;
    struct progress committed;
    struct progress pending;
};

struct viewing {
    struct txn *txn;
    struct reject_owner reject_owner;
    bool is_masked;
};

static void put_reject(void *context, int64_t id, struct buf *out)
{
    const struct viewing *viewing = context;
    struct arena *arena = viewing->txn->arena;
    const struct reject *reject = list_first(
        rejects_fetch(viewing->txn, viewing->reject_owner, DB_ARGS(db_int(id)), DB_NO_LOCK));

    if (reject == NULL)
        return;

    struct slice data = viewing->is_masked ? NO_SLICE : reject->data;
    struct slice json = json_or_absent(data);

    json_begin_object(out, NULL);
    json_put_id(out, "id", reject->id);
    json_put_time(out, "rejected_at", reject->rejected_at);
    json_put_text(out, "error", mask_if(arena, reject->error, viewing->is_masked));
    json_put_text(out, "method", reject->method);
    json_put_text(out, "path",
                  viewing->is_masked ? mask_phones(arena, reject->path) : reject->path);
    if (json.data != NULL)
        json_put_raw(out, "data", json);
    else
        json_put_string(out, "data", data);
    json_put_text(out, "data_base64",
                  json.data == NULL && data.data != NULL ? base64_encode(arena, data) : NULL);
    json_end_object(out);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct listing *asked = INPUT_OF(listing, op);
    struct viewing viewing = { txn, asked->reject_owner, caller_is_masked(request_of(op)->caller) };
    struct page page = page_start(txn, asked->page);

    rejects_collect(txn, &page, asked->reject_owner);
    page_write(&page, &op->reply, put_reject, &viewing);
}

void rejects_read_list(struct request *request, struct fields *query,
                       struct reject_owner reject_owner)
{
    static const struct op_kind kind = { .run = run_list, .reads_only = true };
    struct listing *asked = NEW_INPUT(listing, request);

    *asked = (struct listing){ reject_owner, page_read(query) };
    request->op.kind = &kind;
}

static void finish(struct txn *txn, struct op *op, const struct order *order)
{
    struct action action =
        action_by(txn, request_of(op), order->take != NULL ? "retry" : "dismiss", order->reason);

    action.subject = arena_printf(txn->arena, "%s/rejects", order->reject_owner.subject);
    action.affected = order->pending.count;
    actions_record(txn, action);

    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "count", order->pending.count);
    json_put_int(&op->reply, "refused", order->pending.refused);
    json_put_int(&op->reply, "left", rejects_count(txn, order->reject_owner));
    json_end_object(&op->reply);
}

/* The next few that the order covers. What is rejected while it runs is not among them. */
static struct db_args next_ids(struct txn *txn, struct order *order)
{
    struct progress *progress = &order->pending;

    if (order->has_ids) {
        struct db_args ids = { order->ids.values + progress->ids_done,
                               min_size(order->ids.count - progress->ids_done, SLICE) };

        progress->ids_done += ids.count;
        return ids;
    }

    struct db_args ids =
        rejects_older(txn, order->reject_owner, progress->after_id, progress->started_at, SLICE);

    if (ids.count > 0)
        progress->after_id = ids.values[ids.count - 1].integer;
    return ids;
}

static void run_order(struct txn *txn, struct op *op)
{
    struct order *order = INPUT_OF(order, op);

    order->pending = order->committed;
    if (order->pending.started_at == 0)
        order->pending.started_at = txn->now_ms;
    txn_keep_on_commit(txn, &order->committed, &order->pending, sizeof order->pending);

    struct db_args ids = next_ids(txn, order);
    struct list rejects = rejects_fetch(txn, order->reject_owner, ids, DB_LOCK);
    int64_t change_before = rejects_change(txn, order->reject_owner);

    if (order->take != NULL && rejects.count > 0)
        rejects = order->take(op->context, order->subject, txn, &rejects);
    order->pending.refused += rejects_change(txn, order->reject_owner) - change_before;
    rejects_remove(txn, order->reject_owner, &rejects);
    order->pending.count += (int64_t)rejects.count;

    if (ids.count == SLICE)
        txn_continue(op, op->kind);
    else
        finish(txn, op, order);
}

void rejects_read_order(struct request *request, struct fields *body,
                        struct reject_owner reject_owner, reject_taker *take, const void *subject)
{
    static const struct op_kind kind = { .run = run_order };
    struct order *order = NEW_INPUT(order, request);
    struct list ids = fields_texts(body, "ids", MOST_IDS);

    *order = (struct order){
        .reject_owner = reject_owner,
        .take = take,
        .subject = subject,
        .reason = fields_text(body, "reason", REASON_MAX_SIZE),
        .has_ids = fields_has(body, "ids"),
        .ids = db_args_in(request->arena, ids.count),
    };
    LIST_EACH (const char, id, &ids)
        db_args_add(&order->ids, db_int(request_parse_id(id)));
    db_ids_make_distinct(&order->ids);
    request->op.kind = &kind;
    request->op.weight = SLICE;
}
