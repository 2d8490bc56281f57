/* The routes that seal, cancel and retry a batch. */
#include "base/json/write.h"
#include "base/text/uuid.h"
#include "batches/batches.h"
#include "core/api/action_log.h"
#include "core/jobs/manual.h"

/* A cancellation or a retry may change this many members in its own commit. */
#define WEIGHT 500

#define MEMBERS_PER_READ 500

struct change_request {
    struct batch_command command;
    int64_t delay_ms; /* or NO_DELAY_GIVEN */
    bool is_dry_run;

    /* run_count sets these. They are valid for the round in counted_round. */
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
    struct change_request *input = NEW_INPUT(change_request, request);

    input->command.actor = request->caller->name;
    input->command.reason = fields_text(body, "reason", REASON_MAX_SIZE);
    request->op.weight = WEIGHT;
}

static void read_retry(struct request *request, struct fields *body)
{
    read_cancel(request, body);

    struct change_request *input = INPUT_OF(change_request, &request->op);
    struct retry_scope *scope = &input->command.scope;
    bool is_confirmed = fields_bool(body, "idempotency_checked", false);

    scope->class = fields_choice(body, "class", error_class_names, CLASS_COUNT, CLASS_NONE);
    scope->error = causes_read(body);
    input->delay_ms = manual_read_delay(body);
    input->counted_round = -1;
    input->is_dry_run = fields_bool(body, "dry_run", false);

    /* A dry run is how a person finds out what there is to check. */
    if (fields_close(body) == RC_OK && !input->is_dry_run)
        manual_check_confirmed(input->command.reason, is_confirmed, body->err);
}

static void record(struct txn *txn, struct op *op, const char *verb, const struct batch *batch,
                   struct batch_command command)
{
    struct action action = action_by(txn, request_of(op), verb, command.reason);

    action.subject = arena_printf(txn->arena, "batches/%s", uuid_of_id(txn->arena, batch->id));
    action.affected = command.count;
    actions_record(txn, action);
}

static void run_cancel(struct txn *txn, struct op *op)
{
    const struct change_request *input = INPUT_OF(change_request, op);
    struct batch *batch = route_find_batch(txn, request_of(op), DB_LOCK);
    struct batch_command command = input->command;

    if (batch == NULL)
        return;
    if (batch->state == BATCH_SUCCEEDED || batch->state == BATCH_FAILED) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "the batch has already %s; it is too late to cancel it",
                  batch_state_names[batch->state]);
        return;
    }

    if (batch->cancelled_by == NULL) {
        command.count = batch->counts.of[MEMBER_PENDING];
        batch_cancel(batch, moment_of(txn), command);
        record(txn, op, "cancel", batch, command);
        batch_counts_settle(op->context, txn, batch);
    }
    batch_view_put(&op->reply, batch, false);
}

#define NOTHING_TO_RETRY "the batch has no failed or skipped item that fits and can be run again"

static void refuse_empty_retry(struct op *op, const struct change_request *input)
{
    err_coded(&op->err, RC_CONFLICT, "nothing_to_retry",
              input->may_have_arrived == 0 ? NOTHING_TO_RETRY
                                           : NOTHING_TO_RETRY
                  "; if a message may have arrived, retry it by its id");
}

/* Reads a few members at a time, so that a million take no more memory than a thousand. */
static void count_members(struct txn *txn, struct change_request *input, struct member_range range)
{
    bool has_more = true;

    while (has_more) {
        struct arena *scratch = arena_new();
        struct list members = job_store_member_errors(txn, scratch, range, MEMBERS_PER_READ);

        LIST_EACH (struct job, job, &members) {
            range.after_id = job->id;
            if (!member_is_in_scope(scratch, job, &input->command.scope))
                continue;
            if (member_may_have_arrived(scratch, job, &input->command.scope))
                input->may_have_arrived++;
            else
                input->count++;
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
    struct change_request *input = INPUT_OF(change_request, op);
    const struct batch *batch = route_find_batch(txn, request_of(op), DB_NO_LOCK);

    input->count = 0;
    input->may_have_arrived = 0;
    if (batch == NULL)
        return;

    if (batch->counts.held + batch->counts.unknown != 0)
        count_members(txn, input, (struct member_range){ batch->id, MEMBER_PENDING, 0 });
    count_members(txn, input, (struct member_range){ batch->id, MEMBER_FAILED, 0 });
    count_members(txn, input, (struct member_range){ batch->id, MEMBER_SKIPPED, 0 });
    input->counted_round = batch->round;
    txn_hand_over(op, &retry_kind);
}

static const struct op_kind count_kind = { .run = run_count, .reads_only = true };

static void run_retry(struct txn *txn, struct op *op)
{
    const struct change_request *input = INPUT_OF(change_request, op);
    struct batch *batch = route_find_batch(txn, request_of(op), DB_LOCK);
    struct batch_command command = input->command;

    if (batch == NULL || rounds_check(txn, batch, &op->err) != RC_OK)
        return;

    bool needs_count = command.scope.error != NULL || (batch->content & BATCH_OF_MESSAGES) != 0;

    if (needs_count && input->counted_round != batch->round) {
        txn_hand_over(op, &count_kind);
        return;
    }

    command.count = needs_count ? input->count : batch_retryable(batch, command.scope.class);
    if (input->delay_ms != NO_DELAY_GIVEN)
        command.scope.run_at = txn->now_ms + input->delay_ms;

    /* A batch that was cancelled while open can be reopened, even if all its members succeeded. */
    if (!input->is_dry_run && command.count == 0 &&
        (batch->is_sealed || batch->cancelled_by == NULL)) {
        refuse_empty_retry(op, input);
        return;
    }
    if (!input->is_dry_run) {
        batch_retry(batch, moment_of(txn), command);
        record(txn, op, "retry", batch, command);
        batch_counts_settle(op->context, txn, batch);
    }

    batch_view_put_unclosed(&op->reply, batch, false);
    json_put_int(&op->reply, "count", command.count);
    json_put_int(&op->reply, "may_have_arrived", input->may_have_arrived);
    json_put_bool(&op->reply, "dry_run", input->is_dry_run);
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
