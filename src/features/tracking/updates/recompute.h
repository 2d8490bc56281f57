/* recompute.h - folds a tenant's parcels again after a map has been edited, a slice in each commit.
 * One row has how far it has come, and one job goes on from there. */
#ifndef TRACKING_UPDATES_RECOMPUTE_H
#define TRACKING_UPDATES_RECOMPUTE_H

#include "features/tracking/carriers/carrier.h"
#include "features/tracking/tracking.h"

struct recompute {
    const char *tenant;
    int64_t from_id; /* 0 while none is under way */
};

/* The built-in queue of the jobs. */
struct queue recompute_queue(struct tracking *tracking);

/* The rest are for engine threads. Every edit of a tenant's carriers and maps takes this lock. */
struct recompute *recompute_lock(struct txn *txn, const char *tenant);

/* Has the parcels from this id on looked at, as well as those that are still to come. */
void recompute_from(const struct tracking *tracking, struct txn *txn, struct recompute *recompute,
                    int64_t parcel_id);

/* What a review would do if one code had another meaning. */
struct forecast {
    int64_t parcels; /* whose status would change */
    int64_t notices;
};

/* It changes nothing, and reads the tenant's parcels from that id on. */
struct forecast recompute_forecast(const struct tracking *tracking, struct txn *txn,
                                   const struct code *code, int64_t from_id);

bool recompute_is_under_way(struct txn *txn, const char *tenant);

#endif
