/* These routes read and edit the suppression list. */
#include "messages/routes/routes.h"

#include "base/text/mask.h"
#include "messages/channels/recipient.h"
#include "messages/policy/suppressions.h"

struct suppression_request {
    const char *recipient;
    const char *reason;
    enum suppression_kind kind; /* SUPPRESSION_KIND_COUNT means the first cause. */
};

static void read_recipient(struct request *request, struct fields *none)
{
    struct suppression_request *input = NEW_INPUT(suppression_request, request);

    (void)none;
    input->recipient = route_read_recipient(request);
}

static struct suppression_request *read_reason(struct request *request, struct fields *body)
{
    read_recipient(request, body);

    struct suppression_request *input = INPUT_OF(suppression_request, &request->op);

    input->reason = fields_text(body, "reason", REASON_MAX_SIZE);
    return input;
}

static void read_put(struct request *request, struct fields *body)
{
    struct suppression_request *input = read_reason(request, body);

    input->kind = fields_choice(body, "scope", suppression_scope_names,
                                COUNT_OF(suppression_scope_names), SUPPRESSION_BAN);
}

static void read_delete(struct request *request, struct fields *body)
{
    struct suppression_request *input = read_reason(request, body);

    input->kind = fields_choice(body, "cause", suppression_kind_names, SUPPRESSION_KIND_COUNT,
                                SUPPRESSION_KIND_COUNT);
}

static void put_cause_members(struct op *op, const struct suppression_cause *cause)
{
    bool is_masked = caller_is_masked(request_of(op)->caller);
    bool is_opt_out = cause->kind == SUPPRESSION_OPT_OUT;
    struct buf *out = &op->reply;

    json_put_text(out, "cause", suppression_kind_names[cause->kind]);
    json_put_text(out, "scope",
                  suppression_scope_names[is_opt_out ? SUPPRESSION_OPT_OUT : SUPPRESSION_BAN]);
    json_put_text(out, "reason", mask_if(out->arena, cause->reason, is_masked));
    json_put_text(out, "by", cause->actor);
    json_put_time(out, "created_at", cause->created_at);
}

static void put_with_cause(struct op *op, const struct suppression *suppression,
                           const struct suppression_cause *shown)
{
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "to", recipient_shown(out->arena, suppression->recipient, is_masked));
    json_put_text(out, "channel", channel_names[recipient_channel(suppression->recipient)]);
    put_cause_members(op, shown);
    json_begin_array(out, "causes");
    LIST_EACH (struct suppression_cause, cause, &suppression->causes) {
        json_begin_object(out, NULL);
        put_cause_members(op, cause);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void put_suppression(struct txn *txn, struct op *op, void *record)
{
    const struct suppression *suppression = record;

    (void)txn;
    put_with_cause(op, suppression, list_at(&suppression->causes, 0));
}

static void run_put(struct txn *txn, struct op *op)
{
    const struct suppression_request *input = INPUT_OF(suppression_request, op);
    const struct caller *caller = request_of(op)->caller;
    struct suppression *old = suppressions_find(txn, caller->tenant, input->recipient, DB_LOCK);
    struct suppression_cause cause = { input->kind, 0, caller->name, input->reason };

    /* A site's own token must not overwrite who has banned someone, and why. */
    if (old != NULL && input->kind == SUPPRESSION_BAN && !caller_may(caller, MAY_LIFT) &&
        suppression_cause_of(old, SUPPRESSION_BAN) != NULL) {
        put_suppression(txn, op, old);
        return;
    }
    op->has_created = old == NULL;
    put_suppression(txn, op, suppressions_add(txn, caller->tenant, input->recipient, cause));
    route_log_recipient_action(txn, request_of(op), "suppress", input->recipient, input->reason, 1);
}

static struct suppression *find(struct txn *txn, struct op *op, enum db_locking locking)
{
    const struct suppression_request *input = INPUT_OF(suppression_request, op);
    struct suppression *found =
        suppressions_find(txn, request_of(op)->caller->tenant, input->recipient, locking);

    if (found == NULL)
        err_set(&op->err, RC_NOT_FOUND, "this recipient is not on the suppression list");
    return found;
}

static void run_get(struct txn *txn, struct op *op)
{
    struct suppression *found = find(txn, op, DB_NO_LOCK);

    if (found != NULL)
        put_suppression(txn, op, found);
}

static void run_delete(struct txn *txn, struct op *op)
{
    const struct suppression_request *input = INPUT_OF(suppression_request, op);
    struct suppression *found = find(txn, op, DB_LOCK);

    if (found == NULL)
        return;

    const struct suppression_cause *lifted = input->kind == SUPPRESSION_KIND_COUNT
                                                 ? list_first(found->causes)
                                                 : suppression_cause_of(found, input->kind);

    if (lifted == NULL) {
        err_set(&op->err, RC_NOT_FOUND, "this recipient is on the suppression list, but not as %s",
                suppression_kind_names[input->kind]);
        return;
    }
    put_with_cause(op, suppressions_set_cause(txn, found, lifted->kind, NULL), lifted);
    route_log_recipient_action(txn, request_of(op), "lift", input->recipient, input->reason, 1);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct page_request *page = INPUT_OF(page_request, op);
    struct list rows = suppressions_list(txn, request_of(op)->caller->tenant, *page);
    page_write_selected(txn, op, rows, offsetof(struct suppression, position_id), put_suppression);
}

const struct route suppression_routes[] = {
    { "GET", "/v1/suppressions", MAY_READ_MARKETING, .read = page_read_plain,
      .kind = OP_READ(run_list) },
    { "GET", "/v1/suppressions/{to}", MAY_READ_MARKETING, .read = read_recipient,
      .kind = OP_READ(run_get) },
    { "PUT", "/v1/suppressions/{to}", MAY_SUPPRESS, .read = read_put, .kind = OP_WRITE(run_put),
      .allows_sources = true },
    { "DELETE", "/v1/suppressions/{to}", MAY_LIFT, .read = read_delete,
      .kind = OP_WRITE(run_delete) },
    { 0 },
};
