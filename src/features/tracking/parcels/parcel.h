/* parcel.h - a parcel, its subscribers, and how the API shows them. Any thread. */
#ifndef FEATURES_TRACKING_PARCELS_PARCEL_H
#define FEATURES_TRACKING_PARCELS_PARCEL_H

#include "core/jobs/rules/job.h"
#include "core/site/site.h"
#include "features/tracking/carriers/carrier.h"
#include "features/tracking/events/events.h"
#include "messages/settings.h"

#define PARCEL_MAX_NUMBER 64

/* These counters are kept for each carrier. The enum's numbers are stored. */
#define TRACKING_COUNTS "tracking"

enum tracking_count {
    COUNT_PARCELS,
    COUNT_SILENT,
    COUNT_EVENTS,        /* these three go to the carrier whose map has the code */
    COUNT_UNMAPPED,      /* events whose codes are still not mapped */
    COUNT_EVER_UNMAPPED, /* events whose codes were not mapped when they came */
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
    struct position notified;     /* as of the latest notice: only its status, rank and leg */
    const char *stored_event_log; /* NULL if it has no events */

    /* These come from the shop's registration. Any of the texts may be NULL. */
    int64_t registered_at; /* 0 if only events have come */
    const char *reference;
    const char *subscribers; /* from subscribers_write */
    const char *via;         /* the feed at which it is subscribed */
    int64_t subscription_id; /* the job that subscribes it; 0 once the feed has given it up */

    int64_t created_at;
    int64_t updated_at; /* when the last event arrived, or the first registration */
    int64_t seen_at;    /* a date: event_log_last_seen, or else that of its creation */
    bool is_silent;

    /* This is no later than the parcel can become silent or be pruned. A new event does not move
     * it, which saves an index write. watch_parcels moves it on if it has come too early. */
    int64_t check_at;

    /* This is no later than seen_at, or 0 once the parcel has arrived. To save index writes, it
     * catches up only when check_at moves, which is at least daily. */
    int64_t indexed_seen_at;

    /* The rest are not stored. */
    const struct parcel *original; /* NULL if it is new */
    struct list events;            /* once it has been parsed */
};

/* These come from the settings. Each may be UNLIMITED. */
struct parcel_limits {
    int64_t silent_after_ms[STATUS_COUNT];
    int64_t retention_ms;
};

/* Returns the number without any spaces, or NULL with the reason in `fault`. */
const char *parcel_parse_number(struct arena *arena, const char *typed, const char **fault);

/* Returns the name under which a parcel is found. It ignores the number's letter case. */
const char *parcel_name(struct arena *arena, const char *tenant, const char *carrier,
                        const char *number);

/* Returns a second name, under which a feed's pushes find a parcel that was subscribed there. */
const char *parcel_alias(struct arena *arena, const char *tenant, const char *via,
                         const char *number);

/* The first returns the link to a parcel's page, or NULL without a public address. The second
 * returns the parcel's id in such a link, or refuses the request and returns 0. */
const char *parcel_page_url(const struct site *site, struct arena *arena, int64_t id);
int64_t parcel_read_page_link(struct site *site, struct request *request);

bool parcel_is_overdue(const struct parcel *parcel, const struct parcel_limits *limits,
                       int64_t date_ms);

int64_t parcel_next_check(const struct parcel *parcel, const struct parcel_limits *limits,
                          int64_t now_ms, int64_t date_ms);

/* view.c writes parcels and their changes as JSON. */

/* Writes the reply to a posted event, which is also the data of a parcel.changed event. */
void change_view_put(struct buf *out, const struct parcel *parcel, const struct position *before,
                     enum language language);

struct parcel_view {
    const struct site *site;
    enum language language;
    bool is_masked;
    const struct carrier *carrier; /* may be NULL */

    /* A list leaves the details out. They need events that have their meanings, and are sorted. */
    bool has_details;
    const struct job *subscription; /* NULL if there is none, or it has been pruned */
};

void parcel_view_put(struct buf *out, const struct parcel *parcel, struct parcel_view view);

/* Writes the members `status`, `name` and `visible`. */
void meaning_view_put(struct buf *out, const struct meaning *meaning, enum language language);

/* subscribers.c handles those who are told about a parcel. Its row has them as a JSON array. */

#define PARCEL_MAX_SUBSCRIBERS 20
#define SUBSCRIBER_MAX_PARAMS_SIZE (4 * KIB)

struct subscriber {
    enum channel_id channel;
    const char *recipient;     /* in the form of recipient.h */
    int64_t statuses;          /* a bit for each; 0 for all */
    const char *template_name; /* may be NULL */
    const char *params;        /* params.h; may be NULL */
    const char *link;          /* may be NULL */

    /* These are told instead, one after another. Each has only its channel, recipient, wording and
     * `fallback_after_ms`, which is as in struct fallback. */
    struct list fallbacks;
    int64_t fallback_after_ms;
};

static inline bool subscriber_wants(const struct subscriber *subscriber, enum parcel_status status)
{
    return subscriber->statuses == 0 || (subscriber->statuses >> status & 1) != 0;
}

/* Reads the list `notify`. */
struct list subscribers_read(struct fields *body, const struct message_settings *settings);

/* A stored text of NULL means that there are no subscribers. */
struct list subscribers_parse(struct arena *arena, const char *stored);
const char *subscribers_write(const struct list *subscribers);

/* Returns the recipients of the subscribers and of their fallbacks. They may repeat. */
struct list subscribers_recipients(const struct list *subscribers);

/* Returns the subscribers without a recipient, wherever that appears. */
struct list subscribers_without(const struct list *subscribers, const char *recipient);

/* Writes the member `notify`, as the API shows it. */
void subscribers_put(struct buf *out, const struct list *subscribers, bool is_masked);

#endif
