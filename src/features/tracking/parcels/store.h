/* store.h - the SQL of parcels, of the names that they are found by, and of the links from
 * their subscribers. Engine threads only. */
#ifndef FEATURES_TRACKING_PARCELS_STORE_H
#define FEATURES_TRACKING_PARCELS_STORE_H

#include "core/api/page.h"
#include "core/engine/txn.h"
#include "features/tracking/parcels/parcel.h"

struct parcel_name {
    const char *name; /* parcel_name or parcel_alias */
    int64_t parcel_id;
};

/* Those that are stored, by name. `names` may repeat. */
struct map parcel_store_names(struct txn *txn, const struct list *names);

/* A taken name makes the transaction run again. */
void parcel_store_add_names(struct txn *txn, struct list *names);

void parcel_store_drop_name(struct txn *txn, const char *name);

/* Each has its `original`. No id is given twice. */
struct list parcel_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking);

/* For a list: without their subscribers and trails. */
struct list parcel_store_fetch_brief(struct txn *txn, struct db_args ids);

/* Inserts those that are new and updates the others. It keeps their carriers' counts. */
void parcel_store_save(struct txn *txn, const struct list *parcels);

/* With their names and links. */
void parcel_store_delete(struct txn *txn, const struct list *parcels);

/* The ids of up to `limit` parcels: those whose check_at has come; a tenant's from an id on; and
 * those that notify a recipient. */
struct db_args parcel_store_due(struct txn *txn, size_t limit);
struct db_args parcel_store_from(struct txn *txn, const char *tenant, int64_t id, size_t limit);
struct db_args parcel_store_notifying(struct txn *txn, const char *tenant, const char *recipient,
                                      int64_t before_id, size_t limit);

/* search.c: finds the parcels for a page of a list. Engine threads only. */

/* NULL and 0 match any. */
struct parcel_filter {
    const char *tenant;
    const char *carrier;
    const char *reference;
    enum parcel_status status;
    int64_t seen_before; /* without a status, it leaves out parcels that have arrived */
    bool only_silent;
};

void parcels_search(struct txn *txn, struct page *page, const struct parcel_filter *filter);

/* code_cache.c: the carriers and codes that one transaction has looked up. Engine threads only.
 * Nothing is kept beyond the transaction, so an edit takes effect on every node at once. */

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
