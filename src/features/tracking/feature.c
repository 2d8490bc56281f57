/* Plugs parcel tracking into the server. */

#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "features/tracking/routes/routes.h"
#include "features/tracking/updates/updates.h"

#define WATCH_JOB_ID 5

static void list_event_types(struct list *types)
{
    list_append(types, PARCEL_CHANGED);
}

static void init(void *self, struct node *node)
{
    struct tracking *tracking = AS_FEATURE(tracking, self);

    tracking->jobs = node->jobs;
    tracking->alerts = node->alerts;
    tracking->recompute_queue = recompute_queue(tracking);
    jobs_add_builtin(node->jobs, &tracking->recompute_queue);
    subscriptions_add_queues(tracking);
    periodic_add(node->jobs,
                 (struct periodic_job){ WATCH_JOB_ID, "@parcels", watch_parcels, tracking });
}

static const struct {
    const char *name;
    const char *type;
    const char *help;
    enum tracking_count count;
} families[] = {
    { "bida_parcels", "gauge", "Stored parcels.", COUNT_PARCELS },
    { "bida_silent_parcels", "gauge", "Parcels that have been silent for too long.", COUNT_SILENT },
    { "bida_parcel_events_total", "counter", "Events that came with a code.", COUNT_EVENTS },
    { "bida_unmapped_events_total", "counter", "Events whose code was not mapped as they came.",
      COUNT_EVER_UNMAPPED },
};

/* The counts come from the store, so every node reports the same. */
static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const char *ratio = "bida_unmapped_events_ratio";
    struct list carriers = metrics_counts(txn, TRACKING_COUNTS);

    (void)context;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        metrics_describe(out, families[i].name, families[i].type, families[i].help);
        LIST_EACH (struct counts, counts, &carriers) {
            metrics_put(out, families[i].name,
                        LABELS("tenant", counts->tenant, "carrier", counts->subject),
                        (double)counts->of[families[i].count]);
        }
    }

    metrics_describe(out, ratio, "gauge", "The share of events whose code is still not mapped.");
    LIST_EACH (struct counts, counts, &carriers) {
        metrics_put(out, ratio, LABELS("tenant", counts->tenant, "carrier", counts->subject),
                    unmapped_ratio(counts->of));
    }
}

const struct feature tracking_feature = {
    .name = "tracking",
    .size = sizeof(struct tracking),
    .list_event_types = list_event_types,
    .settings = tracking_settings,
    .configure = tracking_configure,
    .init = init,
    .routes = ROUTE_TABLES(parcel_event_routes, register_routes, parcel_query_routes,
                           carrier_routes, code_routes, tracking_page_routes),
    .add_hooks = pushes_add_hooks,
    .write_metrics = write_metrics,
    .erasers = parcel_erasers,
};
