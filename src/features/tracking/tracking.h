/* tracking.h - parcel tracking, which maps every carrier's codes to one status and notifies
 * subscribers of it. Any thread may read the struct; the main thread sets it up.
 *
 * A route or a feed reads events into a batch, and updates/ingest.c locks their parcels. The code
 * cache gives each event its meaning, derive_status.c gives the status, and notices.c tells the
 * subscribers in the same commit. After a map is edited, recompute.c derives the statuses again. */
#ifndef FEATURES_TRACKING_TRACKING_H
#define FEATURES_TRACKING_TRACKING_H

#include "core/node/erasure.h"
#include "core/site/site.h"
#include "features/tracking/feeds/feed.h"
#include "features/tracking/parcels/parcel.h"
#include "messages/messages.h"

#define PARCEL_CHANGED "parcel.changed"

struct tracking {
    const char *feature_name;

    /* These come from the settings, and never change. */
    enum language language;
    struct parcel_limits limits;
    int64_t notify_within_ms; /* of the event that causes a change; may be UNLIMITED */
    struct list feeds;        /* the entries of `pushes` */

    struct site *site;
    struct jobs *jobs;
    const struct alerts *alerts;
    const struct messages *messages;
    struct queue recompute_queue;
    struct list feed_queues; /* of struct feed_queue, from subscriptions.c */
};

/* The rest is for the row in feature.c. */

extern const struct setting tracking_settings[];
extern const struct eraser parcel_erasers[];

void tracking_configure(void *self, struct node *node, struct settings_file *file);

/* Appends a hook for each URL at which a carrier or an aggregator pushes. */
void pushes_add_hooks(void *self, struct list *hooks);

/* This periodic job marks silent parcels, raises the alert for them, and prunes old parcels. */
int64_t watch_parcels(void *context, struct txn *txn);

#endif
