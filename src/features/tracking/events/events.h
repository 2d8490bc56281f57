/* events.h - a parcel's events, and the status that follows from them. Any thread.
 *
 * A parcel's event log is a list of struct parcel_event. It is stored as one JSON text in the
 * parcel's row, so an event costs one read and one write however many parcels there are. */
#ifndef FEATURES_TRACKING_EVENTS_EVENTS_H
#define FEATURES_TRACKING_EVENTS_EVENTS_H

#include "base/buf.h"
#include "base/list.h"
#include "base/map.h"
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

    /* The rest are not stored. */
    bool is_local; /* it came without a zone, so it was read as UTC; ingest.c corrects that */
    bool is_from_history;   /* its sender resends all events each time, not always with codes */
    struct meaning meaning; /* by the map as it is now */
};

/* An ending that has only a date is placed at the end of that day. At midnight it would come before
 * that day's pickup, which would then open another leg. */
void parcel_event_set_meaning(struct parcel_event *event, struct meaning meaning);

/* `stored` may be NULL. */
struct list event_log_parse(struct arena *arena, const char *stored);
const char *event_log_write(const struct list *events);

/* Adds an event that has its `received_at`, its meaning, and its `at` if it is stamped. Returns
 * false for a repeat, unless the repeat brings a code that the stored event lacks. */
bool event_log_add(struct list *events, struct parcel_event *event);

bool event_log_is_within_limits(const struct list *events);

/* Returns when the carrier last saw the parcel, but no later than bida heard of it; or else 0. */
int64_t event_log_last_seen(const struct list *events);

/* derive_status.c computes a parcel's status from its events alone. It takes them in the order of
 * the carrier's times, so the order of arrival plays no part:
 *
 * - Progress moves only to an equal or higher rank.
 * - A problem shows at once, and any later movement clears it. If that movement ranks lower than
 *   the progress, the earlier status comes back but is not visible.
 * - An ending closes the leg. Only a pickup or a return that the carrier stamped later opens the
 *   next one, as a stray "picked up" without a time is far more likely to be late than new. */

struct position {
    struct meaning meaning;
    int64_t leg;
    const struct parcel_event *cause; /* the latest event that affects it, or NULL; not stored */
};

struct position position_at_start(void);

/* Both of these sort the events, oldest first. The events must have their meanings. */
void events_sort(struct list *events);
struct position derive_position(struct list *events);

/* Returns whether `after` has another status or leg, has a higher rank, or is newly visible. */
bool position_has_changed(const struct position *before, const struct position *after);

/* event_batch.c gathers the events that one request brings, in the request's arena. */

/* A report has what the request says about one parcel. */
struct parcel_report {
    const char *number;
    struct list events;
    bool is_given_up; /* the feed has stopped tracking the parcel */
};

struct event_batch {
    const char *tenant;
    const char *carrier; /* whose map has the codes; it also owns parcels not subscribed */
    const char *via;     /* a feed at which parcels of any carrier are subscribed, or NULL */
    struct list reports;
    struct map reports_by_number;

    const char *ack_body;     /* the reply to a feed; NULL for the API, which has one report */
    const char *feed_name;    /* NULL for the API */
    const char *fault;        /* why a part of a push was left out, or NULL */
    const char *call_payload; /* a payload for the feed's queue, or NULL */
};

void event_batch_init(struct event_batch *batch, struct arena *arena, const char *tenant,
                      const char *carrier);

/* Finds or adds the report for a number that parcel_parse_number has returned. */
struct parcel_report *event_batch_report(struct event_batch *batch, const char *number);

/* Adds an event with no time, and with empty texts. */
struct parcel_event *report_add_event(struct parcel_report *report);

/* Reads a time with or without its zone, or Unix seconds. Returns NULL; or why it is not one, and
 * then the event is unchanged. */
const char *parcel_event_read_time(struct parcel_event *event, struct arena *arena,
                                   const char *text);

#endif
