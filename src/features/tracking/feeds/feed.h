/* feed.h - a source of pushed scans: an entry of `tracking.pushes` in the settings, and the format
 * that it speaks. Constant once read, so any thread. A new format is one file and one line. */
#ifndef FEATURES_TRACKING_FEEDS_FEED_H
#define FEATURES_TRACKING_FEEDS_FEED_H

#include "core/api/request.h"
#include "core/jobs/rules/retry.h"
#include "core/outbound/verdict.h"
#include "features/tracking/carriers/carrier.h"
#include "features/tracking/events/events.h"

#define FEED_MAX_NAME 64

struct feed {
    const char *name;
    const struct feed_format *format;
    const char *tenant;
    const char *secret; /* in its URL */

    /* Each may be NULL, and only some formats take it. */
    const char *key;      /* for calls to the sender */
    const char *url;      /* of those calls */
    const char *base_url; /* where the sender reaches bida */
    const char *salt;     /* with which it signs */
    const char *header;   /* in which it sends `token` */
    const char *token;

    int64_t timeout_ms;
    struct retry_policy retry;
};

/* One push, as it is being read. Faults go to the request's operation. */
struct push {
    const struct feed *feed;
    struct request *request;
    struct event_batch *batch;
};

struct feed_format {
    const char *name;     /* also the carrier whose map has its codes */
    const char *ack_body; /* the reply that tells the sender to stop resending */

    /* Its own settings, and the function that reads them. Both or neither may be NULL. */
    const struct setting *settings;
    void (*read_settings)(struct fields *entry, struct feed *feed);

    /* Verifies the push, and fills in its delivery. */
    enum rc (*read)(const struct push *push);

    /* It pushes any carrier's parcels, but only those that are subscribed. */
    bool is_aggregator;
    enum aggregator aggregator;
    bool needs_base_url;

    /* For calls to the sender, if there are any. `order` is the job's payload. `judge` may be NULL;
     * it gets the body of a 2xx, which is absent if it is not JSON. */
    const char *default_url;
    int64_t renewal_delay_ms; /* before a number that it has given up can be subscribed again */
    const char *never_subscribed_error; /* how its refusal to renew such a number starts */
    double calls_per_second;            /* 0: no limit */
    void (*compose)(const struct feed *feed, struct slice payload, struct transfer *transfer);
    struct verdict (*judge)(struct arena *arena, struct slice reply);
};

extern const struct feed_format sf_format;
extern const struct feed_format dhl_format;
extern const struct feed_format kuaidi100_format;
extern const struct feed_format track17_format;

extern const struct setting feed_settings[];

/* Reads an entry of the settings. NULL if it is refused. */
const struct feed *feed_read(struct fields *entry);

/* Why numbers cannot be subscribed with these settings, as a phrase; or NULL. */
const char *feed_subscription_fault(const struct feed *feed);

struct subscription_request {
    const struct carrier *carrier;
    const char *number;
    const char *phone;       /* as the shop gave it for this purpose, or NULL */
    const char *other_phone; /* a subscriber's, for a carrier that insists on one; or NULL */
    bool was_given_up;
};

/* The payload of the job that subscribes a number: `number`, `again`, and `carrier` and `phone` or
 * null. */
const char *subscription_payload(struct arena *arena, const struct feed *feed,
                                 const struct subscription_request *request);

/* Whether the order is for a number that the feed had given up. */
bool subscription_is_renewal(struct arena *arena, struct slice payload);
struct slice subscription_as_new(struct arena *arena, struct slice payload);

/* The rest are for the formats. */

/* A scan as a push has it. Each text may be NULL. */
struct pushed_event {
    const char *time;
    const char *code;
    const char *location;
    const char *description;
    bool is_from_history;
    bool is_old; /* a later one follows it, so without a time it must not pass for the latest */
};

/* The body as checked JSON; absent, with a fault, if it is not. */
struct slice push_json(const struct push *push, struct slice body);

/* The text at a pointer; NULL if it is absent, null or empty. */
const char *push_text(const struct push *push, struct slice json, const char *pointer);

/* `number` may be NULL. If it is not valid, it gives NULL, and notes that in the delivery. */
struct parcel_report *push_report(const struct push *push, const char *number);

/* Nobody is there to correct it, so long texts are cut, and a time that cannot be read is dropped.
 * `item` may be NULL. */
void push_event(const struct push *push, struct parcel_report *report, struct pushed_event pushed);

/* Compares a signature in any letter case. `given` may be NULL. */
MUST_USE enum rc push_check_signature(const struct push *push, const char *given,
                                      const char *expected);

#endif
