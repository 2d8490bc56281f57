/* code_cache.h - the carriers and codes that one transaction has looked up. Engine threads only.
 * Nothing is kept beyond the transaction, so an edit takes effect on every node at once. */
#ifndef FEATURES_TRACKING_PARCELS_CODE_CACHE_H
#define FEATURES_TRACKING_PARCELS_CODE_CACHE_H

#include "core/engine/txn.h"
#include "features/tracking/parcels/parcel.h"

struct code_cache {
    struct txn *txn;
    struct map carriers;
    struct map entries;
    struct list unread;
};

/* One code of one carrier. */
struct code_cache_entry {
    struct code code; /* as stored; or else with its names, and the shipped meaning or none */
    bool is_stored;
    bool is_locked;
};

struct code_cache code_cache_in(struct txn *txn);

/* NULL if there is none. */
const struct carrier *code_cache_carrier(struct code_cache *cache, const char *tenant,
                                         const char *id);

/* The same, but the lack of one is a refusal that names it. */
const struct carrier *code_cache_require_carrier(struct code_cache *cache, const char *tenant,
                                                 const char *id, struct err *err);

/* The code's entry. It has its meaning only after the next code_cache_read, so that one query
 * serves many. */
struct code_cache_entry *code_cache_entry(struct code_cache *cache, const char *tenant,
                                          const char *carrier, const char *code);

void code_cache_read(struct code_cache *cache);

/* Reads these entries again, and locks those that are stored. */
void code_cache_lock(struct code_cache *cache, const struct list *entries);

/* The entry for a scan's code; NULL if it has none. */
struct code_cache_entry *code_cache_event_entry(struct code_cache *cache,
                                                const struct parcel *parcel,
                                                const struct parcel_event *event);

/* Parses each parcel's trail, and gives the scans their meanings. */
void parcels_read_event_logs(struct code_cache *cache, const struct list *parcels);

/* Gives one parcel's scans the meanings that the atlas has read. */
void parcel_interpret(struct code_cache *cache, struct parcel *parcel);

#endif
