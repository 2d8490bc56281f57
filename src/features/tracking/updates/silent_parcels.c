#include "core/engine/counters.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/tracking.h"

#define PARCELS_PER_SLICE 200

static void raise_alert(const struct tracking *tracking, struct txn *txn,
                        const struct parcel *parcel)
{
    struct counts counts = counters_read(txn, TRACKING_COUNTS, parcel->tenant, parcel->carrier);
    struct alert_draft draft = {
        .cause = { parcel->tenant, "silent_parcels", parcel->carrier },
        .subject = parcel->carrier,
        .detail = arena_printf(txn->arena,
                               "parcels of %s have had no event for too long, %" PRId64
                               " so far; to list them: bida parcel list --silent",
                               parcel->carrier, counts.of[COUNT_SILENT]),
        /* If it stayed open for one lost parcel, it would hide all later ones. */
        .lasts_ms = DAY_MS,
    };

    alerts_raise(tracking->alerts, txn, draft);
}

static void raise_alerts(const struct tracking *tracking, struct txn *txn,
                         const struct list *parcels)
{
    struct map alerted = map_in(txn->arena);

    LIST_EACH (struct parcel, parcel, parcels) {
        struct slice key = slice_of(carrier_key(txn->arena, parcel->tenant, parcel->carrier));

        if (parcel->is_silent && !parcel->original->is_silent && map_get(&alerted, key) == NULL) {
            map_put(&alerted, key, parcel);
            raise_alert(tracking, txn, parcel);
        }
    }
}

int64_t watch_parcels(void *context, struct txn *txn)
{
    const struct tracking *tracking = AS_FEATURE(tracking, context);
    const struct parcel_limits *limits = &tracking->limits;
    struct list due = parcel_store_fetch(txn, parcel_store_due(txn, PARCELS_PER_SLICE), DB_LOCK);
    struct list kept = list_in(txn->arena);
    struct list old = list_in(txn->arena);

    LIST_EACH (struct parcel, parcel, &due) {
        if (parcel->updated_at + limits->retention_ms <= txn->now_ms) {
            list_append(&old, parcel);
            continue;
        }
        parcel->is_silent = parcel_is_overdue(parcel, limits, txn->date_ms);
        parcel->check_at = parcel_next_check(parcel, limits, txn->now_ms, txn->date_ms);
        list_append(&kept, parcel);
    }

    parcel_store_delete(txn, &old);
    parcel_store_save(txn, &kept);
    raise_alerts(tracking, txn, &kept);
    return due.count == PARCELS_PER_SLICE ? 0 : tracking->alerts->settings->thresholds.interval_ms;
}
