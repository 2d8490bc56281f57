/* These routes retry and cancel messages. */
#include "messages/routes/routes.h"

#include "core/api/precondition.h"
#include "core/jobs/manual.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/content.h"
#include "messages/policy/suppressions.h"
#include "messages/records/view.h"

struct manage_request {
    const char *reason;
    struct content edit;
    bool is_confirmed;
    int64_t delay_ms;
};

static void read_cancel(struct request *request, struct fields *body)
{
    struct manage_request *input = NEW_INPUT(manage_request, request);

    input->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void read_retry(struct request *request, struct fields *body)
{
    read_cancel(request, body);

    struct manage_request *input = INPUT_OF(manage_request, &request->op);

    input->edit = content_read(body);
    input->is_confirmed = fields_bool(body, "idempotency_checked", false);
    input->delay_ms = manual_read_delay(body);
}

static void refuse_state(struct op *op, const struct message *message, const char *rule)
{
    bool is_running = message->job->state == JOB_RUNNING;

    err_coded(&op->err, RC_CONFLICT, "wrong_state", "message %" PRId64 " is %s; %s", message->id,
              is_running ? "being sent" : message_state_names[message->state], rule);
}

static enum rc check_retry(struct txn *txn, struct op *op, const struct message *message)
{
    const struct manage_request *input = INPUT_OF(manage_request, op);
    const struct content *edit = &input->edit;
    struct list only = list_of(txn->arena, message);
    struct map suppressions = suppressions_load(txn, &only);
    const char *suppressed = suppressions_check(&suppressions, message);

    if (message->job->state != JOB_FAILED && message->job->state != JOB_CANCELLED) {
        refuse_state(op, message,
                     "only a failed, held, unknown, expired or cancelled message can be retried");
    } else if (message->fell_back_to != 0) {
        refuse_state(op, message,
                     arena_printf(txn->arena, "it fell back to message %" PRId64 ", so retry that",
                                  message->fell_back_to));
    } else if (message->is_secret) {
        refuse_state(op, message, "it belongs to a verification, so start that again instead");
    } else if (suppressed != NULL) {
        err_coded(&op->err, RC_CONFLICT, "suppressed", "%s", suppressed);
    } else if (message_is_erased(message) && edit->text == NULL && edit->params == NULL &&
               edit->html.data == NULL && edit->payload.data == NULL) {
        err_coded(&op->err, RC_CONFLICT, "text_erased",
                  "this code's text has been erased; give a new \"text\" or \"params\" to send it "
                  "again");
    }
    return op->err.rc;
}

static void note_change(struct list *replaced, const struct message *message, const char *field,
                        struct slice before, struct slice after)
{
    if (slice_equal(before, after))
        return;

    struct replaced *change = arena_alloc(replaced->arena, sizeof *change);

    *change = (struct replaced){ field, message->kind == KIND_CODE ? NO_SLICE : before, after };
    list_append(replaced, change);
}

/* The text shows what its params were, so those are noted only if there is no text. */
static struct list list_changes(struct arena *arena, const struct message *before,
                                struct slice old_payload, const struct message *after)
{
    const char *payload_name = channel_of(after)->has_html ? "html" : "payload";
    struct list replaced = list_in(arena);

    note_change(&replaced, after, "text", slice_of(before->body), slice_of(after->body));
    if (replaced.count == 0)
        note_change(&replaced, after, "params", slice_of(before->params), slice_of(after->params));
    note_change(&replaced, after, "subject", slice_of(before->subject), slice_of(after->subject));
    note_change(&replaced, after, payload_name, old_payload, after->job->payload);
    return replaced;
}

/* This runs without an edit too, so that a template which no longer fits refuses the retry. */
static enum rc apply_edit(struct txn *txn, struct op *op, struct message *message)
{
    const struct manage_request *input = INPUT_OF(manage_request, op);
    struct list only = list_of(txn->arena, message);
    struct map templates = map_in(txn->arena);
    struct list job = list_of(txn->arena, message->job);
    struct message before = *message;

    job_store_load_payloads(txn, &job);

    struct slice old_payload = message->job->payload;

    if (content_edit(op->context, txn, &templates, &input->edit, message, &op->err) != RC_OK)
        return op->err.rc;
    struct list replaced = list_changes(txn->arena, &before, old_payload, message);

    if (replaced.count > 0)
        manual_record_edit(txn, request_of(op), message->job, "messages", replaced);
    message_store_update(txn, &only);
    return RC_OK;
}

static void run_retry(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    const struct manage_request *input = INPUT_OF(manage_request, op);
    struct message *message = route_find_message(txn, request_of(op), DB_LOCK);

    if (message == NULL ||
        precondition_check(request_of(op), txn->arena, message->job->finished_at) != RC_OK ||
        check_retry(txn, op, message) != RC_OK ||
        manual_check_retry(messages->jobs, txn, request_of(op), message->job, input->reason,
                           input->is_confirmed) != RC_OK ||
        apply_edit(txn, op, message) != RC_OK)
        return;
    manual_retry(messages->jobs, txn, request_of(op), message->job, "messages",
                 (struct retry_options){ input->reason, input->delay_ms });
    message_sync_state(message);
    message_view_put(&op->reply, message, false);
}

/* A message that cannot be stopped any more may yet fail, and nothing must follow it then. */
static void drop_fallbacks(const struct messages *messages, struct txn *txn,
                           struct message *message)
{
    struct list only = list_of(txn->arena, message);

    message->fallbacks = NULL;
    message_store_update(txn, &only);
    message->job->flags &= ~(JOB_HAS_FALLBACK | JOB_IS_OVERDUE);
    jobs_save_one(messages->jobs, txn, message->job);
}

static void run_cancel(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    const struct manage_request *input = INPUT_OF(manage_request, op);
    struct message *message = route_find_message(txn, request_of(op), DB_LOCK);

    if (message == NULL)
        return;

    /* The shop knows the first id of a chain, and means the message that may still go out. */
    if (message->fell_back_to != 0) {
        struct message *last = message_store_lock_last_of_chain(txn, message->fell_back_to);

        /* That one has been pruned or erased, and may have reached the customer. */
        if (last == NULL) {
            refuse_state(op, message, "it fell back to a message that is no longer stored");
            return;
        }
        message = last;
    }

    if (job_can_move(message->job, JOB_CANCELLED)) {
        if (precondition_check(request_of(op), txn->arena, message->job->finished_at) != RC_OK)
            return;
        manual_cancel(messages->jobs, txn, request_of(op), message->job, "messages", input->reason);
        message_sync_state(message);
    }

    if (message->job->state == JOB_CANCELLED) {
        message_view_put(&op->reply, message, false);
    } else if (message->fallbacks != NULL) {
        drop_fallbacks(messages, txn, message);
        refuse_state(op, message, "it is too late to cancel it, but its fallbacks are dropped");
    } else {
        refuse_state(op, message, "it is too late to cancel it");
    }
}

static void read_bulk_retry(struct request *request, struct fields *body)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);

    /* An unknown one may have arrived, a held one needs an edit, a code has lost its text, and a
     * withdrawn one has been replaced. */
    struct bulk_scope scope = {
        .jobs = messages->jobs,
        .queues = list_in(request->arena),
        .subject = "messages",
        .classes_if_named = 1U << CLASS_UNKNOWN | 1U << CLASS_CONTENT,
        .skipped_flags = JOB_IS_SINGLE_USE | JOB_IS_WITHDRAWN,
    };
    enum channel_id only = channel_read(body, ANY_CHANNEL);

    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (only == channel || only == ANY_CHANNEL)
            list_append(&scope.queues, channels[channel]->queue);
    }

    bulk_retry_read(request, body, scope);
}

const struct route message_manage_routes[] = {
    { "POST", "/v1/messages/retry", MAY_RETRY, .read = read_bulk_retry, .kind = &bulk_retry_kind,
      .urgency = URGENCY_BULK },
    { "POST", "/v1/messages/{id}/retry", MAY_RETRY_MESSAGE, .read = read_retry,
      .kind = OP_WRITE(run_retry) },
    { "POST", "/v1/messages/{id}/cancel", MAY_CANCEL_MESSAGE, .read = read_cancel,
      .kind = OP_WRITE(run_cancel), .allows_sources = true },
    { 0 },
};
