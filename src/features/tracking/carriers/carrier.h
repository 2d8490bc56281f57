/* carrier.h - carriers, the entries of their code maps, and those that ship with bida.
 * Pure; any thread. */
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

/* The services that track other carriers' parcels. */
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

/* A code that a tenant has mapped, or that its parcels have brought and nobody has. */
struct code {
    const char *key; /* code_key */
    const char *tenant;
    const char *carrier;
    const char *code; /* as it was first spelled */
    struct meaning meaning;

    /* While it is not mapped. */
    int64_t count;
    int64_t first_seen_at;
    int64_t last_seen_at;
    int64_t lowest_parcel_id; /* no parcel with a lower one has it */
    const char *sample;       /* JSON */
};

/* These two give the text in its one spelling; or NULL, and why not. */
const char *carrier_parse_id(struct arena *arena, const char *typed, const char **fault);
const char *code_parse(struct arena *arena, const char *typed, const char **fault);

const char *carrier_key(struct arena *arena, const char *tenant, const char *id);

/* The same for a code in any letter case. The keys of a carrier's codes start with that of "". */
const char *code_key(struct arena *arena, const char *tenant, const char *carrier,
                     const char *code);

/* NULL if the carrier has no page. `carrier` may be NULL. */
const char *carrier_tracking_url(struct arena *arena, const struct carrier *carrier,
                                 const char *number);

/* NULL if no carrier of this id ships with bida. */
const struct carrier *preset_carrier(const char *id);

struct list preset_carriers(struct arena *arena);

/* STATUS_NONE if the shipped map lacks it. */
enum parcel_status preset_status(const char *carrier, const char *code);

/* The shipped map, as a list of struct code with just `code` and `meaning`. */
struct list preset_codes(struct arena *arena, const char *carrier);

#endif
