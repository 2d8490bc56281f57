/* Retrying and cancelling messages. */
#include "messages/routes.h"

#include "api/actions.h"
#include "jobs/by_hand.h"
#include "messages/store.h"
#include "messages/view.h"

struct order {
    const char *reason;
    const char *new_text;
};

static void read_cancel(struct request *request, struct fields *body)
{
    struct order *order = request_new_input(request, sizeof *order);

    order->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void read_retry(struct request *request, struct fields *body)
{
    read_cancel(request, body);

    struct order *order = request->op.input;

    order->new_text = fields_text(body, "text", MESSAGE_MAX_TEXT);
}

static void refuse_state(struct op *op, const struct message *message, const char *rule)
{
    bool is_going = message->job->state == JOB_RUNNING;

    err_coded(&op->err, RC_CONFLICT, "wrong_state", "message %" PRId64 " is %s; %s", message->id,
              is_going ? "being sent" : message_state_names[message->state], rule);
}

static void run_retry(struct txn *txn, struct op *op)
{
    const struct messages *messages = op->context;
    const struct order *order = op->input;
    struct message *message = route_find_message(txn, request_of(op), DB_LOCK);

    if (message == NULL)
        return;
    if (message->job->state != JOB_FAILED && message->job->state != JOB_CANCELLED) {
        refuse_state(op, message, "only one that has stopped without being sent can be retried");
        return;
    }
    if (message->body == NULL && order->new_text == NULL) {
        err_coded(&op->err, RC_CONFLICT, "text_erased",
                  "this code's text has been erased; give a new \"text\" to send it again");
        return;
    }

    if (order->new_text != NULL) {
        struct list edited = list_of(txn->arena, message);

        message->body = order->new_text;
        message_store_write(txn, DB_UPDATE, &edited);
    }
    by_hand_retry(messages->jobs, txn, request_of(op), message->job, "messages", order->reason);
    message_follow_job(message);
    message_view_put(&op->reply, message, false);
}

static void run_cancel(struct txn *txn, struct op *op)
{
    const struct messages *messages = op->context;
    const struct order *order = op->input;
    struct message *message = route_find_message(txn, request_of(op), DB_LOCK);

    if (message == NULL)
        return;
    if (job_can_move(message->job, JOB_CANCELLED)) {
        by_hand_cancel(messages->jobs, txn, request_of(op), message->job, "messages",
                       order->reason);
        message_follow_job(message);
    }

    if (message->job->state == JOB_CANCELLED)
        message_view_put(&op->reply, message, false);
    else
        refuse_state(op, message, "it is too late to cancel it");
}

static void read_bulk_retry(struct request *request, struct fields *body)
{
    const struct messages *messages = request->op.context;

    /* An unknown one may have arrived, a held one needs an edit, and a code has lost its text. */
    struct bulk_scope scope = {
        .jobs = messages->jobs,
        .queue = SMS_QUEUE,
        .subject = "messages",
        .classes_if_named = 1U << CLASS_UNKNOWN | 1U << CLASS_CONTENT,
        .skipped_flags = JOB_IS_SINGLE_USE,
    };

    bulk_retry_read(request, body, scope);
}

static const struct op_kind retry_kind = { .run = run_retry };
static const struct op_kind cancel_kind = { .run = run_cancel };

static const struct route routes[] = {
    { "POST", "/v1/messages/retry", ROLE_ADMIN, .read = read_bulk_retry, .kind = &bulk_retry_kind },
    { "POST", "/v1/messages/{id}/retry", ROLE_ADMIN, .read = read_retry, .kind = &retry_kind },
    { "POST", "/v1/messages/{id}/cancel", ROLE_APP, .read = read_cancel, .kind = &cancel_kind },
};

const struct routes message_manage_routes = { routes, COUNT_OF(routes) };
