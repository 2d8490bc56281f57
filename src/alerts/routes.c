/* Listing alerts, and counting them for the metrics. */
#include "alerts/store.h"

#include "jobs/chore.h"

#define TYPE_MAX_SIZE 64

struct list_request {
    struct alert_filter filter;
    struct page_request page;
};

struct listing {
    struct map alerts; /* by id */
    int64_t now_ms;
};

static void read_list(struct request *request, struct fields *query)
{
    struct list_request *asked = request_new_input(request, sizeof *asked);

    asked->filter.tenant = request->caller->tenant;
    asked->filter.type = fields_text(query, "type", TYPE_MAX_SIZE);
    asked->filter.state =
        fields_choice(query, "state", alert_state_names, ALERT_STATE_COUNT, ALERT_ANY_STATE);
    asked->page = page_read(query);
}

static void put_listed(void *context, int64_t id, struct buf *out)
{
    const struct listing *listing = context;
    const struct alert *alert = map_get_id(&listing->alerts, id);

    if (alert != NULL)
        alert_view_put(out, alert, listing->now_ms);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    const struct list_request *asked = op->input;
    struct alert_filter shared = asked->filter;
    struct page page = page_start(txn, asked->page);
    struct listing listing = { map_in(txn->arena), txn->now_ms };

    shared.tenant = SYSTEM_TENANT;
    alert_store_collect(txn, &page, asked->filter);
    if (caller->role == ROLE_OPERATOR || strcmp(caller->tenant, DEFAULT_TENANT) == 0)
        alert_store_collect(txn, &page, shared);

    struct list found = alert_store_fetch(txn, page.ids);

    LIST_EACH (struct alert, alert, &found)
        map_put_id(&listing.alerts, alert->id, alert);
    page_write(&page, &op->reply, put_listed, &listing);
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    struct list rows = alert_store_count_open(txn);

    (void)context;
    metrics_describe(out, "bida_open_alerts", "gauge", "Alerts whose cause has not ended.");
    LIST_EACH (struct db_value, row, &rows) {
        metrics_put(out, "bida_open_alerts", LABELS("tenant", row[0].bytes.data),
                    (double)row[1].integer);
    }
}

static const struct op_kind list_kind = { .run = run_list, .reads_only = true };

static const struct route routes[] = {
    { "GET", "/v1/alerts", ROLE_VIEWER, .read = read_list, .kind = &list_kind },
};

const struct routes alert_routes = { routes, COUNT_OF(routes) };
const struct metrics_source alert_metrics = { write_metrics, NULL };
