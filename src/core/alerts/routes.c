/* These routes list alerts, and send a test alert. */
#include "base/json/write.h"
#include "core/alerts/internal.h"
#include "core/node/node.h"

#define TYPE_MAX_SIZE 64

struct list_request {
    const char *type;
    enum alert_state state;
    struct page_request page;
};

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *input = NEW_INPUT(list_request, request);

    input->type = fields_text(query, "type", TYPE_MAX_SIZE);
    input->state =
        fields_choice(query, "state", alert_state_names, ALERT_STATE_COUNT, ALERT_ANY_STATE);
    input->page = page_read(query);
}

static void put_alert(struct txn *txn, struct op *op, void *alert)
{
    alert_view_put(&op->reply, alert, txn->now_ms);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    const struct list_request *input = INPUT_OF(list_request, op);
    struct page page = page_start(txn, input->page);

    alert_store_collect(txn, &page, caller->tenant, input->type, input->state);
    if (caller_may(caller, MAY_OPERATE) || strcmp(caller->tenant, DEFAULT_TENANT) == 0)
        alert_store_collect(txn, &page, SYSTEM_TENANT, input->type, input->state);

    page_write_records(txn, op, &page, alert_store_fetch(txn, page.ids), put_alert);
}

static void run_test(struct txn *txn, struct op *op)
{
    const struct alerts *alerts = AS_FEATURE(alerts, op->context);
    const struct caller *caller = request_of(op)->caller;
    size_t destinations = alerts_count_destinations(alerts, caller->tenant);

    if (destinations == 0) {
        err_set(&op->err, RC_CONFLICT,
                "the tenant %s has no destination for alerts; add one under \"alerts\" in the "
                "settings, and reload",
                caller->tenant);
        return;
    }

    /* Each test has a cause of its own, so that an earlier one does not swallow it. */
    const char *key = arena_printf(txn->arena, "%" PRId64, txn_new_id(txn));
    struct alert_draft draft = {
        .cause = { caller->tenant, "test", key },
        .subject = caller->name,
        .detail = arena_printf(txn->arena, "This is a test alert from %s.", caller->name),
        .lasts_ms = SECOND_MS,
    };

    alerts_raise(alerts, txn, draft);
    json_begin_object(&op->reply, NULL);
    json_put_int(&op->reply, "destinations", (int64_t)destinations);
    json_end_object(&op->reply);
}

const struct route alert_routes[] = {
    { "GET", "/v1/alerts", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { "POST", "/v1/alerts/test", MAY_MANAGE, .kind = OP_WRITE(run_test) },
    { 0 },
};
