/* tracking.h - parcels: every carrier's codes, one status, and notices that commit with it.
 *
 * A scan's way through the files: a feed or a route reads it into a delivery (arrivals), the desk
 * locks its parcel, the atlas gives its meaning, the fold gives the status, and notices tells the
 * subscribers. After an edit of a map, review folds parcels again; watch finds the silent ones. */
#ifndef TRACKING_TRACKING_H
#define TRACKING_TRACKING_H

#include "core/node/erasure.h"
#include "features/tracking/settings.h"
#include "messages/messages.h"

#define PARCEL_CHANGED "parcel.changed"

struct tracking {
    const char *feature_name;
    const struct tracking_settings *settings;
    struct jobs *jobs;
    const struct alerts *alerts;
    const struct messages *messages;
    struct queue recompute_queue;
    struct list feed_queues; /* of struct feed_queue; subscribing.h */
};

/* The rest is for the row in feature.c. */

extern const struct eraser parcel_erasers[];

/* Appends a hook for each URL at which a carrier or an aggregator pushes. */
void pushes_add_hooks(void *self, struct list *hooks);

/* The periodic job that marks silent parcels, raises the alert for them, and prunes old ones. */
int64_t watch_parcels(void *context, struct txn *txn);

#endif
