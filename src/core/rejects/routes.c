#include "core/rejects/routes.h"

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/text/mask.h"
#include "core/api/action_log.h"

#define REJECTS_PER_STEP 50
#define MAX_IDS 1000

struct listing {
    struct reject_owner owner;
    struct page_request page;
    bool is_masked;
    struct txn *txn; /* while it runs */
};

struct progress {
    int64_t started_at;
    int64_t after_id;
    size_t ids_done;
    int64_t count;
    int64_t refused; /* those that were rejected again at once */
};

struct retry_request {
    struct reject_owner owner;
    reject_retrier *retry;
    const void *subject;
    const char *reason;
    bool has_ids;
    struct db_args ids;
    struct progress committed;
    struct progress pending;
};

static void put_reject(void *context, int64_t id, struct buf *out)
{
    const struct listing *input = context;
    struct arena *arena = input->txn->arena;
    const struct reject *reject =
        list_first(rejects_fetch(input->txn, input->owner, DB_ARGS(db_int(id)), DB_NO_LOCK));

    if (reject == NULL)
        return;

    struct slice data = input->is_masked ? NO_SLICE : reject->data;
    struct slice json = json_or_absent(data);

    json_begin_object(out, NULL);
    json_put_id(out, "id", reject->id);
    json_put_time(out, "rejected_at", reject->rejected_at);
    json_put_text(out, "error", mask_if(arena, reject->error, input->is_masked));
    json_put_text(out, "method", reject->method);
    json_put_text(out, "path", input->is_masked ? mask_phones(arena, reject->path) : reject->path);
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
    struct listing *input = INPUT_OF(listing, op);
    struct page page = page_start(txn, input->page);

    input->txn = txn;
    rejects_collect(txn, &page, input->owner);
    page_write(&page, &op->reply, put_reject, input);
}

void rejects_read_list(struct request *request, struct fields *query, struct reject_owner owner)
{
    static const struct op_kind kind = { .run = run_list, .reads_only = true };
    struct listing *input = NEW_INPUT(listing, request);

    *input = (struct listing){ owner, page_read(query), caller_is_masked(request->caller), NULL };
    request->op.kind = &kind;
}

static void finish(struct txn *txn, struct op *op, const struct retry_request *input)
{
    struct action action =
        action_by(txn, request_of(op), input->retry != NULL ? "retry" : "dismiss", input->reason);

    action.subject = arena_printf(txn->arena, "%s/rejects", input->owner.subject);
    action.affected = input->pending.count;
    actions_record(txn, action);

    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "count", input->pending.count);
    json_put_int(&op->reply, "refused", input->pending.refused);
    json_put_int(&op->reply, "left", rejects_count(txn, input->owner));
    json_end_object(&op->reply);
}

/* Returns the next few ids to handle. What is rejected during the request is not among them. */
static struct db_args next_ids(struct txn *txn, struct retry_request *input)
{
    struct progress *progress = &input->pending;

    if (input->has_ids) {
        struct db_args ids = { input->ids.values + progress->ids_done,
                               min_size(input->ids.count - progress->ids_done, REJECTS_PER_STEP) };

        progress->ids_done += ids.count;
        return ids;
    }

    struct db_args ids = rejects_older(txn, input->owner, progress->after_id, progress->started_at,
                                       REJECTS_PER_STEP);

    if (ids.count > 0)
        progress->after_id = ids.values[ids.count - 1].integer;
    return ids;
}

static void run_retry(struct txn *txn, struct op *op)
{
    struct retry_request *input = INPUT_OF(retry_request, op);

    input->pending = input->committed;
    if (input->pending.started_at == 0)
        input->pending.started_at = txn->now_ms;
    txn_copy_on_commit(txn, &input->committed, &input->pending, sizeof input->pending);

    struct db_args ids = next_ids(txn, input);
    struct list rejects = rejects_fetch(txn, input->owner, ids, DB_LOCK);
    int64_t change_before = *rejects_change(txn, input->owner);

    if (input->retry != NULL && rejects.count > 0)
        rejects = input->retry(op->context, input->subject, txn, &rejects);
    input->pending.refused += *rejects_change(txn, input->owner) - change_before;
    rejects_remove(txn, input->owner, &rejects);
    input->pending.count += (int64_t)rejects.count;

    if (ids.count == REJECTS_PER_STEP)
        txn_continue(op, op->kind);
    else
        finish(txn, op, input);
}

void rejects_read_retry(struct request *request, struct fields *body, struct reject_owner owner,
                        reject_retrier *retry, const void *subject)
{
    static const struct op_kind kind = { .run = run_retry };
    struct retry_request *input = NEW_INPUT(retry_request, request);
    struct list ids = fields_texts(body, "ids", MAX_IDS);

    *input = (struct retry_request){
        .owner = owner,
        .retry = retry,
        .subject = subject,
        .reason = fields_text(body, "reason", REASON_MAX_SIZE),
        .has_ids = fields_has(body, "ids"),
        .ids = db_args_in(request->arena, ids.count),
    };
    LIST_EACH (const char, id, &ids)
        db_args_add(&input->ids, db_int(request_parse_id(id)));
    db_ids_make_distinct(&input->ids);
    request->op.kind = &kind;
    request->op.weight = REJECTS_PER_STEP;
}
