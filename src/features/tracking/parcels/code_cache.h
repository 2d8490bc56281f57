/* code_cache.h - the carriers and codes that one transaction has looked up. Engine threads only.
 * Nothing is kept beyond the transaction, so an edit takes effect on every node at once. */
#ifndef TRACKING_PARCELS_CODE_CACHE_H
#define TRACKING_PARCELS_CODE_CACHE_H

#include "core/engine/txn.h"
#include "features/tracking/carriers/carrier.h"
#include "features/tracking/parcels/parcel.h"

struct atlas {
    struct txn *txn;
    struct map carriers;
    struct map entries;
    struct list unread;
};

/* One code of one carrier. */
struct atlas_entry {
    struct code code; /* as stored; or else with its names, and the shipped meaning or none */
    bool is_stored;
    bool is_locked;
};

struct atlas atlas_in(struct txn *txn);

/* NULL if there is none. */
const struct carrier *atlas_carrier(struct atlas *atlas, const char *tenant, const char *id);

/* The same, but the lack of one is a refusal that names it. */
const struct carrier *atlas_require_carrier(struct atlas *atlas, const char *tenant, const char *id,
                                            struct err *err);

/* The code's entry. It has its meaning only after the next atlas_read, so that one query serves
 * many. */
struct atlas_entry *atlas_entry(struct atlas *atlas, const char *tenant, const char *carrier,
                                const char *code);

void atlas_read(struct atlas *atlas);

/* Reads these entries again, and locks those that are stored. */
void atlas_lock(struct atlas *atlas, const struct list *entries);

/* The entry for a scan's code; NULL if it has none. */
struct atlas_entry *atlas_entry_of_scan(struct atlas *atlas, const struct parcel *parcel,
                                        const struct scan *scan);

/* Parses each parcel's trail, and gives the scans their meanings. */
void parcels_read_trails(struct atlas *atlas, const struct list *parcels);

/* Gives one parcel's scans the meanings that the atlas has read. */
void parcel_interpret(struct atlas *atlas, struct parcel *parcel);

#endif
