#include "features/tracking/routes/routes.h"

#include "base/text/text.h"

const char *route_read_carrier(struct request *request)
{
    const char *fault = NULL;
    const char *id = carrier_parse_id(request->arena, request->params[0], &fault);

    if (id == NULL)
        request_refuse_param(request, "carrier", fault);
    return id;
}

const char *route_read_number(struct request *request)
{
    const char *fault = NULL;
    const char *number = parcel_parse_number(request->arena, request->params[1], &fault);

    if (number == NULL)
        request_refuse_param(request, "number", fault);
    return number;
}

void route_log_carrier_action(struct txn *txn, const struct request *request, const char *verb,
                              const char *rest, struct action details)
{
    struct action action = action_by(txn, request, verb, NULL);
    const char *id = text_lower(txn->arena, request->params[0]);

    action.subject = arena_printf(txn->arena, "carriers/%s%s", id, rest);
    action.affected = details.affected;
    action.old_value = details.old_value;
    actions_record(txn, action);
}
