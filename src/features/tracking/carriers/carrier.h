/* carrier.h - carriers, their code maps, and the presets that ship with bida. Any thread. */
#ifndef FEATURES_TRACKING_CARRIERS_CARRIER_H
#define FEATURES_TRACKING_CARRIERS_CARRIER_H

#include "base/buf.h"
#include "base/list.h"
#include "features/tracking/events/status.h"

#define CARRIER_MAX_ID 64
#define CARRIER_MAX_NAME 100 /* also of a code's name */
#define CARRIER_MAX_URL 500
#define CARRIER_MAX_CODES 10000
#define TENANT_MAX_CARRIERS 1000
#define CARRIER_DEFAULT_ZONE "Asia/Shanghai"
#define NUMBER_PLACEHOLDER "{number}"

/* An aggregator is a service that tracks other carriers' parcels. */
enum aggregator {
    AT_KUAIDI100,
    AT_17TRACK,
    AGGREGATOR_COUNT,
};

extern const char *const aggregator_names[AGGREGATOR_COUNT];

struct carrier {
    const char *key; /* carrier_key */
    const char *tenant;
    const char *id;
    const char *name;
    const char *tracking_url; /* may be NULL */
    const char *timezone;
    const char *known_as[AGGREGATOR_COUNT]; /* each may be NULL */
};

/* A stored code is one that the tenant has mapped, or one that has arrived and is not mapped. */
struct code {
    const char *key; /* code_key */
    const char *tenant;
    const char *carrier;
    const char *code; /* as it was first spelled */
    struct meaning meaning;

    /* These are used only while the code is not mapped. */
    int64_t count;
    int64_t first_seen_at;
    int64_t last_seen_at;
    int64_t lowest_parcel_id; /* no parcel with a lower one has it */
    const char *sample;       /* JSON */
};

/* These two return the text in its normal form, or NULL with the reason in `fault`. */
const char *carrier_parse_id(struct arena *arena, const char *typed, const char **fault);
const char *code_parse(struct arena *arena, const char *typed, const char **fault);

const char *carrier_key(struct arena *arena, const char *tenant, const char *id);

/* The key ignores the code's letter case. The keys of a carrier's codes start with that of "". */
const char *code_key(struct arena *arena, const char *tenant, const char *carrier,
                     const char *code);

/* Returns NULL if `carrier` is NULL or has no tracking page. */
const char *carrier_tracking_url(struct arena *arena, const struct carrier *carrier,
                                 const char *number);

/* Returns NULL if no carrier of this id ships with bida. */
const struct carrier *preset_carrier(const char *id);

struct list preset_carriers(struct arena *arena);

/* Returns STATUS_NONE if the preset map lacks the code. */
enum parcel_status preset_status(const char *carrier, const char *code);

/* Returns the preset map, as a list of struct code with only `code` and `meaning` set. */
struct list preset_codes(struct arena *arena, const char *carrier);

#endif
