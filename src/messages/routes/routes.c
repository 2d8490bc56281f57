#include "messages/routes/routes.h"

#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/jobs/store/job_store.h"
#include "messages/channels/recipient.h"

struct message *route_find_message(struct txn *txn, struct request *request,
                                   enum db_locking locking)
{
    int64_t id = request_parse_id(request->params[0]);
    struct job *job = job_store_find(txn, request->caller->tenant, id, locking);
    struct list jobs = job == NULL ? list_in(txn->arena) : list_of(txn->arena, job);
    struct message *message = list_first(message_store_of_jobs(txn, &jobs));

    if (message == NULL)
        err_set(&request->op.err, RC_NOT_FOUND, "there is no message %.40s", request->params[0]);
    return message;
}

const char *route_read_recipient(struct request *request)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const char *fault = NULL;
    const char *recipient = recipient_guess(request->arena, request->params[0],
                                            messages->settings->default_country, &fault);

    if (recipient == NULL)
        request_refuse_param(request, "recipient", fault);
    return recipient;
}

void route_log_recipient_action(struct txn *txn, const struct request *request, const char *verb,
                                const char *recipient, const char *reason, int64_t affected)
{
    const char *prefix = channel_of_recipient(recipient)->prefix;
    const char *masked = prefix != NULL ? arena_printf(txn->arena, "%s***", prefix)
                                        : recipient_shown(txn->arena, recipient, true);
    struct action action = action_by(txn, request, verb, NULL);

    if (reason != NULL) {
        reason = text_replace(txn->arena, reason, recipient, masked);
        action.reason = mask_contacts(txn->arena, reason);
    }
    action.subject = arena_printf(txn->arena, "recipients/%s", masked);
    action.affected = affected;
    actions_record(txn, action);
}
