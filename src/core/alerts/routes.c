/* Lists alerts, and counts them for the metrics. */
#include "core/alerts/internal.h"

#include "core/alerts/parts.h"
#include "core/jobs/maintenance.h"

#define TYPE_MAX_SIZE 64

struct list_request {
    struct alert_filter filter;
    struct page_request page;
};

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *input = NEW_INPUT(list_request, request);

    input->filter.tenant = request->caller->tenant;
    input->filter.type = fields_text(query, "type", TYPE_MAX_SIZE);
    input->filter.state =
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
    struct alert_filter shared = input->filter;
    struct page page = page_start(txn, input->page);

    shared.tenant = SYSTEM_TENANT;
    alert_store_collect(txn, &page, input->filter);
    if (caller_may(caller, MAY_OPERATE) || strcmp(caller->tenant, DEFAULT_TENANT) == 0)
        alert_store_collect(txn, &page, shared);

    page_write_records(txn, op, &page, alert_store_fetch(txn, page.ids), put_alert);
}

void alerts_write_metrics(void *context, struct txn *txn, struct buf *out)
{
    struct list rows = alert_store_count_open(txn);

    (void)context;
    metrics_describe(out, "bida_open_alerts", "gauge", "Alerts whose cause has not ended.");
    LIST_EACH (struct db_value, row, &rows) {
        metrics_put(out, "bida_open_alerts", LABELS("tenant", row[0].bytes.data),
                    (double)row[1].integer);
    }
}

const struct route alert_routes[] = {
    { "GET", "/v1/alerts", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { 0 },
};
