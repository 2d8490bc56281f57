/* derive_status.h - a parcel's status, as a function of its scans alone. Pure; any thread.
 *
 * The scans are taken in the carrier's order of time, so the order of arrival plays no part:
 *
 * - Progress moves only to an equal or higher rank.
 * - A problem shows at once, and any later movement clears it. If that movement ranks lower than
 *   the progress, the status which comes back is not visible.
 * - An ending closes the leg. Only a pickup or a return that the carrier stamped later opens the
 *   next one, as a stray "picked up" without a time is far more likely to be late than new. */
#ifndef FEATURES_TRACKING_EVENTS_DERIVE_STATUS_H
#define FEATURES_TRACKING_EVENTS_DERIVE_STATUS_H

#include "features/tracking/events/event_log.h"

struct position {
    struct meaning meaning;
    int64_t leg;
    const struct parcel_event *cause; /* the latest that bears on it, or NULL; not stored */
};

/* Where every parcel starts. */
struct position position_at_start(void);

/* Sorts a trail whose scans have their meanings, oldest first. */
void events_sort(struct list *events);

/* Sorts the trail too. */
struct position derive_position(struct list *events);

/* Whether `after` is news: another status, another leg, a higher rank, or newly visible. */
bool position_has_changed(const struct position *before, const struct position *after);

#endif
