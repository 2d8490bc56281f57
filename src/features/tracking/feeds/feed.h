/* feed.h - a feed is an entry of `tracking.pushes`: a sender of events, and its format. It never
 * changes, so any thread may use it. A new format is one file and a row in feed.c. */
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

    /* Each of these may be NULL, and only some formats use it. */
    const char *key;      /* for calls to the sender */
    const char *url;      /* of those calls */
    const char *base_url; /* where the sender reaches bida */
    const char *salt;     /* with which it signs */
    const char *header;   /* in which it sends `token` */
    const char *token;

    int64_t timeout_ms;
    struct retry_policy retry;
};

/* This is one push while it is being read. Faults go to the request's operation. */
struct push {
    const struct feed *feed;
    struct request *request;
    struct event_batch *batch;
};

struct feed_format {
    const char *name; /* also the carrier whose map has its codes */
    const char
        *ack_body; /* the reply that tells the sender to stop resending; `read` may replace it */

    /* The format's own settings and their reader are either both set or both NULL. */
    const struct setting *settings;
    void (*read_settings)(struct fields *entry, struct feed *feed);

    /* Verifies the push, and fills in its batch. */
    enum rc (*read)(const struct push *push);

    /* An aggregator pushes any carrier's parcels, but only those that are subscribed. */
    bool is_aggregator;
    enum aggregator aggregator;
    bool needs_base_url;

    /* These are for calls to the sender, if there are any. `compose` gets the job's payload.
     * `judge` may be NULL; it gets the body of a 2xx reply, which is absent if it is not JSON. */
    const char *default_url;
    int64_t renewal_delay_ms;           /* before it takes back a number that it has given up */
    const char *never_subscribed_error; /* how its refusal to renew an unknown number starts */
    double calls_per_second;            /* 0: no limit */
    void (*compose)(const struct feed *feed, struct slice payload, struct transfer *transfer);
    struct verdict (*judge)(struct arena *arena, struct slice reply);
};

extern const struct feed_format sf_format;
extern const struct feed_format zto_format;
extern const struct feed_format yto_format;
extern const struct feed_format sto_format;
extern const struct feed_format dhl_format;
extern const struct feed_format kuaidi100_format;
extern const struct feed_format track17_format;

extern const struct setting feed_settings[];

/* Reads an entry of the settings. Returns NULL if it is refused. `public_url` may be NULL. */
const struct feed *feed_read(struct fields *entry, const char *public_url);

/* Returns why numbers cannot be subscribed with these settings, as a phrase, or NULL. */
const char *feed_subscription_fault(const struct feed *feed);

struct subscription_request {
    const struct carrier *carrier;
    const char *number;
    const char *phone;       /* as the shop gave it for this purpose, or NULL */
    const char *other_phone; /* a subscriber's, for a carrier that requires one; or NULL */
    bool was_given_up;
};

/* Returns the payload of the job that subscribes a number. */
const char *subscription_payload(struct arena *arena, const struct feed *feed,
                                 const struct subscription_request *request);

/* A renewal is for a number that the feed had given up. The second makes it a new subscription. */
bool subscription_is_renewal(struct arena *arena, struct slice payload);
struct slice subscription_as_new(struct arena *arena, struct slice payload);

/* The rest are for the formats. */

/* This is an event as a push gives it. Each text may be NULL. */
struct pushed_event {
    const char *time;
    const char *code;
    const char *location;
    const char *description;
    bool is_from_history;
    bool is_old; /* a later one follows it, so without a time it must not pass for the latest */
};

/* Returns the body as checked JSON. If it is not JSON, the push is refused and it is absent. */
struct slice push_json(const struct push *push, struct slice body);

/* Returns the text at a JSON pointer, or NULL if that is absent, null or empty. */
const char *push_text(const struct push *push, struct slice json, const char *pointer);

/* If `number` is NULL or not valid, this notes the fault in the batch and returns NULL. */
struct parcel_report *push_report(const struct push *push, const char *number);

/* A sender will not correct a push, so long texts are cut, and a time that cannot be read is
 * dropped. `report` may be NULL. */
void push_event(const struct push *push, struct parcel_report *report, struct pushed_event pushed);

/* Compares a signature in any letter case. `given` may be NULL. */
MUST_USE enum rc push_check_signature(const struct push *push, const char *given,
                                      const char *expected);

/* signed_form.c reads the envelope that ZTO, YTO and STO share. One field of a form has the event,
 * and `data_digest` is the Base64 of the MD5 of that field and the app's secret. */

extern const struct setting signed_form_settings[];
void signed_form_read_settings(struct fields *entry, struct feed *feed);

/* Returns the event in `field` as JSON, though it may have come as XML. If the push is refused, the
 * result is absent. */
struct slice signed_form_open(const struct push *push, const char *field);

#endif
