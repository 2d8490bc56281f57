/* parcel.h - a parcel, and when it counts as silent. Pure; any thread. */
#ifndef FEATURES_TRACKING_PARCELS_PARCEL_H
#define FEATURES_TRACKING_PARCELS_PARCEL_H

#include "core/jobs/rules/job.h"
#include "features/tracking/carriers/carrier.h"
#include "features/tracking/events/events.h"
#include "messages/settings.h"

#define PARCEL_MAX_NUMBER 64

/* Counters, by carrier. The numbers are stored. */
#define TRACKING_COUNTS "tracking"

enum tracking_count {
    COUNT_PARCELS,
    COUNT_SILENT,
    COUNT_EVENTS,        /* these three go to the carrier whose map has the code */
    COUNT_UNMAPPED,      /* scans whose codes are still not mapped */
    COUNT_EVER_UNMAPPED, /* scans whose codes were not mapped as they came */
};

static inline double unmapped_ratio(const int64_t *counts)
{
    return (double)counts[COUNT_UNMAPPED] / (double)max_i64(counts[COUNT_EVENTS], 1);
}

struct parcel {
    int64_t id;
    const char *tenant;
    const char *carrier;
    const char *number; /* as it was first spelled */
    struct position position;
    struct position notified;     /* of the latest notice: just its status, rank and leg */
    const char *stored_event_log; /* NULL if it has no scan */

    /* What the shop has said of it. Any of these may be NULL. */
    int64_t registered_at; /* 0 if only scans have come */
    const char *reference;
    const char *subscribers; /* subscribers.h */
    const char *via;         /* the feed at which it is subscribed */
    int64_t subscription_id; /* the job that subscribes it; 0 once the feed has given it up */

    int64_t created_at;
    int64_t updated_at; /* when the last scan arrived, or the first registration */
    int64_t seen_at;    /* event_log_last_seen, or else created_at */
    bool is_silent;

    /* No later than it can fall silent or be pruned. A scan leaves it alone, which spares an index
     * a write; the watch moves it on when it finds that it has come too early. */
    int64_t check_at;

    /* No later than seen_at, or 0 once it has arrived. For the same reason it catches up only when
     * check_at moves, which is at least daily. */
    int64_t indexed_seen_at;

    /* Not stored. */
    const struct parcel *original; /* NULL if it is new */
    struct list events;            /* once it has been parsed */
};

/* What the settings say about time. Each may be UNLIMITED. */
struct parcel_limits {
    int64_t silent_after_ms[STATUS_COUNT];
    int64_t retention_ms;
};

/* The number without the spaces in and around it; or NULL, and why not. */
const char *parcel_parse_number(struct arena *arena, const char *typed, const char **fault);

/* The name under which it is found, for a number in any letter case. */
const char *parcel_name(struct arena *arena, const char *tenant, const char *carrier,
                        const char *number);

/* A second name, under which a feed's pushes find a parcel that was subscribed there. */
const char *parcel_alias(struct arena *arena, const char *tenant, const char *via,
                         const char *number);

bool parcel_is_overdue(const struct parcel *parcel, const struct parcel_limits *limits,
                       int64_t now_ms);

int64_t parcel_next_check(const struct parcel *parcel, const struct parcel_limits *limits,
                          int64_t now_ms);

/* view.c: parcels and their changes as the API shows them. Any thread. */

/* The reply to a scan, and the data of a parcel.changed event. */
void change_view_put(struct buf *out, const struct parcel *parcel, const struct position *before,
                     enum language language);

struct parcel_view {
    enum language language;
    bool is_masked;
    const struct carrier *carrier; /* may be NULL */

    /* A list leaves the details out. They need a trail that has its meanings, and is sorted. */
    bool has_details;
    const struct job *subscription; /* NULL if there is none, or it has been pruned */
};

void parcel_view_put(struct buf *out, const struct parcel *parcel, struct parcel_view view);

/* Writes the members `status`, `name` and `visible`. */
void meaning_view_put(struct buf *out, const struct meaning *meaning, enum language language);

/* subscribers.c: who is told about a parcel. They are stored as a JSON array in its row.
 * Pure; any thread. */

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
