/* store.h - parcels in the store, with their names, searches and codes. Engine threads only. */
#ifndef FEATURES_TRACKING_PARCELS_STORE_H
#define FEATURES_TRACKING_PARCELS_STORE_H

#include "core/api/page.h"
#include "core/engine/txn.h"
#include "features/tracking/parcels/parcel.h"

struct parcel_name {
    const char *name; /* parcel_name or parcel_alias */
    int64_t parcel_id;
};

/* Returns a map of those names that are stored. `names` may repeat. */
struct map parcel_store_names(struct txn *txn, const struct list *names);

/* A taken name makes the transaction run again. */
void parcel_store_add_names(struct txn *txn, struct list *names);

void parcel_store_drop_name(struct txn *txn, const char *name);

/* Each parcel that this returns has its `original`. `ids` must not repeat. */
struct list parcel_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking);

/* This is for a list, so it leaves out the subscribers and the event logs. */
struct list parcel_store_fetch_brief(struct txn *txn, struct db_args ids);

/* Inserts the new parcels and updates the others. It also keeps their carriers' counts. */
void parcel_store_save(struct txn *txn, const struct list *parcels);

/* Deletes the parcels with their names and their subscribers' links. */
void parcel_store_delete(struct txn *txn, const struct list *parcels);

/* These return the ids of up to `limit` parcels: those whose check_at has come, a tenant's from
 * `id` upwards, and those that notify a recipient, from below `before_id` downwards. */
struct db_args parcel_store_due(struct txn *txn, size_t limit);
struct db_args parcel_store_from(struct txn *txn, const char *tenant, int64_t id, size_t limit);
struct db_args parcel_store_notifying(struct txn *txn, const char *tenant, const char *recipient,
                                      int64_t before_id, size_t limit);

/* A member that is NULL or 0 matches any parcel. */
struct parcel_filter {
    const char *tenant;
    const char *carrier;
    const char *reference;
    enum parcel_status status;
    int64_t seen_before; /* without a status, it leaves out parcels that have arrived */
    bool only_silent;
};

void parcels_search(struct txn *txn, struct page *page, const struct parcel_filter *filter);

/* code_cache.c has the carriers and codes that one transaction has looked up. Nothing is kept
 * beyond the transaction, so an edit takes effect on every node at once. */

struct code_cache {
    struct txn *txn;
    struct map carriers;
    struct map entries;
    struct list unread;
};

struct code_cache_entry {
    struct code code; /* as stored, or else with the preset's meaning or none */
    bool is_stored;
    bool is_locked;
};

struct code_cache code_cache_in(struct txn *txn);

/* Both return NULL if there is no such carrier. The second then also sets `err`. */
const struct carrier *code_cache_carrier(struct code_cache *cache, const char *tenant,
                                         const char *id);
const struct carrier *code_cache_require_carrier(struct code_cache *cache, const char *tenant,
                                                 const char *id, struct err *err);

/* The entry gets its meaning at the next code_cache_read, so that one query serves many codes. */
struct code_cache_entry *code_cache_entry(struct code_cache *cache, const char *tenant,
                                          const char *carrier, const char *code);

void code_cache_read(struct code_cache *cache);

/* Reads these entries again, and locks those that are stored. */
void code_cache_lock(struct code_cache *cache, const struct list *entries);

/* Returns the entry for an event's code, or NULL if the event has no code. */
struct code_cache_entry *code_cache_event_entry(struct code_cache *cache,
                                                const struct parcel *parcel,
                                                const struct parcel_event *event);

/* Parses each parcel's event log, and gives the events their meanings. */
void parcels_read_event_logs(struct code_cache *cache, const struct list *parcels);

/* Gives one parcel's events the meanings that the cache has read. */
void parcel_interpret(struct code_cache *cache, struct parcel *parcel);

#endif
