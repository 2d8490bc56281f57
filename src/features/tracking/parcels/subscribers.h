/* subscribers.h - who is told about a parcel. They are stored as a JSON array in its row.
 * Pure; any thread. */
#ifndef FEATURES_TRACKING_PARCELS_SUBSCRIBERS_H
#define FEATURES_TRACKING_PARCELS_SUBSCRIBERS_H

#include "features/tracking/events/status.h"
#include "messages/settings.h"

#define PARCEL_MAX_SUBSCRIBERS 20
#define SUBSCRIBER_MAX_PARAMS_SIZE (4 * KIB)

struct subscriber {
    enum channel_id channel;
    const char *recipient;     /* recipient.h */
    int64_t statuses;          /* a bit for each; 0 for all */
    const char *template_name; /* may be NULL */
    const char *params;        /* params.h; may be NULL */
};

static inline bool subscriber_wants(const struct subscriber *subscriber, enum parcel_status status)
{
    return subscriber->statuses == 0 || (subscriber->statuses >> status & 1) != 0;
}

/* Reads the list `notify`. */
struct list subscribers_read(struct fields *body, const struct message_settings *settings);

/* NULL stands for none. */
struct list subscribers_parse(struct arena *arena, const char *stored);
const char *subscribers_write(const struct list *subscribers);

/* Writes the member `notify`, as the API shows it. */
void subscribers_put(struct buf *out, const struct list *subscribers, bool is_masked);

#endif
