/* Sealing, cancelling and retrying a batch. */
#include "base/json/write.h"
#include "base/text/uuid.h"
#include "batches/batches.h"
#include "core/api/action_log.h"
#include "core/jobs/manual.h"
#include "core/jobs/store/job_store.h"

/* Each of these may change a slice of the members. */
#define WEIGHT 500

#define MEMBERS_PER_READ 500

struct asked {
    struct batch_order order;
    int64_t delay_ms; /* or NO_DELAY_GIVEN */
    bool is_dry_run;

    /* From run_count, as of that round. */
    int64_t count;
    int64_t may_have_arrived;
    int64_t counted_round;
};

static void run_seal(struct txn *txn, struct op *op)
{
    struct batch *batch = route_find_batch(txn, request_of(op), DB_LOCK);

    if (batch == NULL)
        return;
    batch->is_sealed = true;
    batch_counts_settle(op->context, txn, batch);
    batch_view_put(&op->reply, batch, false);
}

static void read_cancel(struct request *request, struct fields *body)
{
    struct asked *asked = NEW_INPUT(asked, request);

    asked->order.actor = request->caller->name;
    asked->order.reason = fields_text(body, "reason", REASON_MAX_SIZE);
    request->op.weight = WEIGHT;
}

static void read_retry(struct request *request, struct fields *body)
{
    read_cancel(request, body);

    struct asked *asked = INPUT_OF(asked, &request->op);
    struct retry_scope *scope = &asked->order.scope;
    bool is_confirmed = fields_bool(body, "idempotency_checked", false);

    scope->class = fields_choice(body, "class", error_class_names, CLASS_COUNT, CLASS_NONE);
    scope->error = causes_read(body);
    asked->delay_ms = manual_read_delay(body);
    asked->counted_round = -1;
    asked->is_dry_run = fields_bool(body, "dry_run", false);

    /* A dry run is how a person finds out what there is to check. */
    if (fields_close(body) == RC_OK && !asked->is_dry_run)
        manual_check_confirmed(asked->order.reason, is_confirmed, body->err);
}

static void record(struct txn *txn, struct op *op, const char *verb, const struct batch *batch,
                   struct batch_order order)
{
    struct action action = action_by(txn, request_of(op), verb, order.reason);

    action.subject = arena_printf(txn->arena, "batches/%s", uuid_of_id(txn->arena, batch->id));
    action.affected = order.count;
    actions_record(txn, action);
}

static void run_cancel(struct txn *txn, struct op *op)
{
    const struct asked *asked = INPUT_OF(asked, op);
    struct batch *batch = route_find_batch(txn, request_of(op), DB_LOCK);
    struct batch_order order = asked->order;

    if (batch == NULL)
        return;
    if (batch->state == BATCH_SUCCEEDED || batch->state == BATCH_FAILED) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "the batch has %s; it is too late to cancel it", batch_state_names[batch->state]);
        return;
    }

    if (batch->cancelled_by == NULL) {
        order.count = batch->counts.of[MEMBER_PENDING];
        batch_cancel(batch, moment_of(txn), order);
        record(txn, op, "cancel", batch, order);
        batch_counts_settle(op->context, txn, batch);
    }
    batch_view_put(&op->reply, batch, false);
}

static void refuse_for_want_of_items(struct op *op, const struct asked *asked)
{
    const struct retry_scope *scope = &asked->order.scope;

    err_coded(&op->err, RC_CONFLICT, "nothing_to_retry",
              "the batch has no failed or skipped item%s%s%s that can be run again%s",
              scope->class == CLASS_NONE ? "" : " of the class ",
              scope->class == CLASS_NONE ? "" : error_class_names[scope->class],
              scope->error == NULL ? "" : " with that error",
              asked->may_have_arrived == 0
                  ? ""
                  : "; a message that may have arrived is retried only by its id");
}

/* Reads a few members at a time, so that a million take no more memory than a thousand. */
static void count_members(struct txn *txn, struct asked *asked, struct member_range range)
{
    bool has_more = true;

    while (has_more) {
        struct arena *scratch = arena_new();
        struct list members = job_store_member_errors(txn, scratch, range, MEMBERS_PER_READ);

        LIST_EACH (struct job, job, &members) {
            range.after_id = job->id;
            if (!member_is_in_scope(scratch, job, &asked->order.scope))
                continue;
            if (member_may_have_arrived(scratch, job, &asked->order.scope))
                asked->may_have_arrived++;
            else
                asked->count++;
        }
        has_more = members.count == MEMBERS_PER_READ;
        arena_free(scratch);
    }
}

static const struct op_kind retry_kind;

/* The batch's own counts go only by class, and know nothing of earlier attempts. This may read a
 * million members, so it is done on a reader, where it holds up no commit. */
static void run_count(struct txn *txn, struct op *op)
{
    struct asked *asked = INPUT_OF(asked, op);
    const struct batch *batch = route_find_batch(txn, request_of(op), DB_NO_LOCK);

    asked->count = 0;
    asked->may_have_arrived = 0;
    if (batch == NULL)
        return;

    if (batch->counts.held + batch->counts.unknown != 0)
        count_members(txn, asked, (struct member_range){ batch->id, MEMBER_PENDING, 0 });
    count_members(txn, asked, (struct member_range){ batch->id, MEMBER_FAILED, 0 });
    count_members(txn, asked, (struct member_range){ batch->id, MEMBER_SKIPPED, 0 });
    asked->counted_round = batch->round;
    txn_hand_over(op, &retry_kind);
}

static const struct op_kind count_kind = { .run = run_count, .reads_only = true };

static void run_retry(struct txn *txn, struct op *op)
{
    const struct asked *asked = INPUT_OF(asked, op);
    struct batch *batch = route_find_batch(txn, request_of(op), DB_LOCK);
    struct batch_order order = asked->order;

    if (batch == NULL || rounds_check(txn, batch, &op->err) != RC_OK)
        return;

    bool needs_count = order.scope.error != NULL || batch->content == HOLDS_MESSAGES;

    if (needs_count && asked->counted_round != batch->round) {
        txn_hand_over(op, &count_kind);
        return;
    }

    order.count = needs_count ? asked->count : batch_retryable(batch, order.scope.class);
    if (asked->delay_ms != NO_DELAY_GIVEN)
        order.scope.run_at = txn->now_ms + asked->delay_ms;

    /* One that was cancelled half-built can be opened again, even if all that it has succeeded. */
    if (!asked->is_dry_run && order.count == 0 &&
        (batch->is_sealed || batch->cancelled_by == NULL)) {
        refuse_for_want_of_items(op, asked);
        return;
    }
    if (!asked->is_dry_run) {
        batch_retry(batch, moment_of(txn), order);
        record(txn, op, "retry", batch, order);
        batch_counts_settle(op->context, txn, batch);
    }

    batch_view_put_unclosed(&op->reply, batch, false);
    json_put_int(&op->reply, "count", order.count);
    json_put_int(&op->reply, "may_have_arrived", asked->may_have_arrived);
    json_put_bool(&op->reply, "dry_run", asked->is_dry_run);
    json_end_object(&op->reply);
}

static const struct op_kind seal_kind = { .stage = STAGE_BATCHES, .run = run_seal };
static const struct op_kind cancel_kind = { .stage = STAGE_BATCHES, .run = run_cancel };
static const struct op_kind retry_kind = { .stage = STAGE_BATCHES, .run = run_retry };

const struct route batch_manage_routes[] = {
    { "POST", "/v1/batches/{id}/seal", MAY_POST, .kind = &seal_kind, .allows_sources = true },
    { "POST", "/v1/batches/{id}/cancel", MAY_CANCEL, .read = read_cancel, .kind = &cancel_kind,
      .allows_sources = true },
    { "POST", "/v1/batches/{id}/retry", MAY_RETRY, .read = read_retry, .kind = &retry_kind,
      .urgency = URGENCY_BULK },
    { 0 },
};
