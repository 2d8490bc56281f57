/* settings.h - what the settings say about tracking. Constant once read, so any thread. */
#ifndef TRACKING_SETTINGS_H
#define TRACKING_SETTINGS_H

#include "features/tracking/feeds/feed.h"
#include "features/tracking/parcels/parcel.h"
#include "messages/settings.h"

struct tracking_settings {
    enum language language;
    struct parcel_limits limits;
    int64_t notify_within_ms; /* of the event that causes a change; may be UNLIMITED */
    struct list feeds;        /* the entries of `pushes` */
};

/* Reads `tracking`. A feed may not have the name of one of the providers. */
void tracking_settings_read(struct tracking_settings *settings, struct fields *root,
                            const struct message_settings *messages);

/* NULL if the tenant has none of this name. */
const struct feed *tracking_settings_feed(const struct tracking_settings *settings,
                                          const char *tenant, const char *name);

extern const struct setting tracking_settings[];

#endif
