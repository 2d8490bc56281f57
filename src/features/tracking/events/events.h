/* event_log.h - a parcel's events, which the code calls scans, as "event" already names an outcome
 * that is queued for the shop. Pure; any thread.
 *
 * A trail is a list of scans. It is stored as one JSON text in its parcel's row, so a scan costs
 * one read and one write however many parcels there are. */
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

/* derive_status.c: a parcel's status, as a function of its scans alone. Pure; any thread.
 *
 * The scans are taken in the carrier's order of time, so the order of arrival plays no part:
 *
 * - Progress moves only to an equal or higher rank.
 * - A problem shows at once, and any later movement clears it. If that movement ranks lower than
 *   the progress, the status which comes back is not visible.
 * - An ending closes the leg. Only a pickup or a return that the carrier stamped later opens the
 *   next one, as a stray "picked up" without a time is far more likely to be late than new. */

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

/* event_batch.c: the scans that one request brings, for one parcel or several. Any thread.
 * Everything is in the request's arena. */

/* What is said of one parcel. */
struct parcel_report {
    const char *number;
    struct list events;
    bool is_given_up; /* the feed will push no more of it */
};

struct event_batch {
    const char *tenant;
    const char *carrier; /* whose codes they are; and whose parcels, if they were not subscribed */
    const char *via;     /* a feed at which parcels of any carrier are subscribed, or NULL */
    struct list reports;
    struct map reports_by_number;

    const char *ack_body;     /* a feed's reply; NULL for the API's, which has one item */
    const char *feed_name;    /* NULL for the API */
    const char *fault;        /* why a part of a push was left out, or NULL */
    const char *call_payload; /* a payload for the feed's queue, or NULL */
};

void event_batch_init(struct event_batch *batch, struct arena *arena, const char *tenant,
                      const char *carrier);

/* The item for a number that parcel_parse_number has given. It is made if need be. */
struct parcel_report *event_batch_report(struct event_batch *batch, const char *number);

/* Adds a scan with no time, and with empty texts. */
struct parcel_event *report_add_event(struct parcel_report *report);

/* Reads a time with or without its zone, or Unix seconds. Returns why it is not one, or NULL. */
const char *parcel_event_read_time(struct parcel_event *event, struct arena *arena,
                                   const char *text);

#endif
