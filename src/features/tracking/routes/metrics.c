/* Tracking's part of /metrics. It comes from the store, so every node reports the same. */
#include "features/tracking/tracking.h"

#include "core/engine/counters.h"
#include "features/tracking/routes/routes.h"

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

void tracking_write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const char *share = "bida_unmapped_events_ratio";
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

    metrics_describe(out, share, "gauge", "The share of events whose code is still not mapped.");
    LIST_EACH (struct counts, counts, &carriers) {
        metrics_put(out, share, LABELS("tenant", counts->tenant, "carrier", counts->subject),
                    unmapped_share(counts->of));
    }
}
