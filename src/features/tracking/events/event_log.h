/* event_log.h - a parcel's events, which the code calls scans, as "event" already names an outcome
 * that is queued for the shop. Pure; any thread.
 *
 * A trail is a list of scans. It is stored as one JSON text in its parcel's row, so a scan costs
 * one read and one write however many parcels there are. */
#ifndef FEATURES_TRACKING_EVENTS_EVENT_LOG_H
#define FEATURES_TRACKING_EVENTS_EVENT_LOG_H

#include "base/buf.h"
#include "base/list.h"
#include "features/tracking/events/status.h"

#define EVENT_LOG_MAX_EVENTS 1000
#define EVENT_LOG_MAX_SIZE (256 * KIB) /* of its texts */
#define PARCEL_EVENT_MAX_CODE 100
#define PARCEL_EVENT_MAX_LOCATION 255
#define PARCEL_EVENT_MAX_DESCRIPTION 2000

struct parcel_event {
    int64_t at;        /* the carrier's time, or else its arrival's */
    bool is_stamped;   /* the carrier gave the time */
    bool is_bare_date; /* but only its day */
    int64_t received_at;
    const char *code; /* these three may be empty, and are never NULL */
    const char *location;
    const char *description;
    const char *coded_by; /* the carrier whose map has the code; NULL for the parcel's own */

    /* Not stored. */
    bool is_local; /* it came without a zone, so it was read as UTC; ingest.c corrects that */
    bool is_from_history;   /* its sender repeats all scans each time, not always with the code */
    struct meaning meaning; /* by the map as it is now */
};

/* An ending that has only a date counts as at the end of that day. At midnight it would come before
 * that day's pickup, which would then open another leg. */
void parcel_event_set_meaning(struct parcel_event *event, struct meaning meaning);

/* `stored` may be NULL. */
struct list event_log_parse(struct arena *arena, const char *stored);
const char *event_log_write(const struct list *events);

/* Adds a scan that has its received_at and its meaning, and its `at` if it is stamped. Returns
 * false if the trail has it already. A repeat that brings a code which the trail lacked counts as
 * new. */
bool event_log_add(struct list *events, struct parcel_event *event);

bool event_log_is_within_limits(const struct list *events);

/* When the carrier last saw the parcel: never later than bida heard of it. 0 if it is empty. */
int64_t event_log_last_seen(const struct list *events);

#endif
