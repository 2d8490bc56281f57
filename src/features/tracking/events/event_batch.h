/* event_batch.h - the scans that one request brings, for one parcel or several. Any thread.
 * Everything is in the request's arena. */
#ifndef FEATURES_TRACKING_EVENTS_EVENT_BATCH_H
#define FEATURES_TRACKING_EVENTS_EVENT_BATCH_H

#include "base/map.h"
#include "features/tracking/events/event_log.h"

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
