/* store.h - the SQL of parcels, of the names that they are found by, and of the links from
 * their subscribers. Engine threads only. */
#ifndef FEATURES_TRACKING_PARCELS_STORE_H
#define FEATURES_TRACKING_PARCELS_STORE_H

#include "core/api/page.h"
#include "features/tracking/events/status.h"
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

#endif
