/* store.h - the SQL of carriers and their codes. Engine threads only. */
#ifndef FEATURES_TRACKING_CARRIERS_STORE_H
#define FEATURES_TRACKING_CARRIERS_STORE_H

#include "core/engine/txn.h"
#include "features/tracking/carriers/carrier.h"

/* Returns the tenant's own carrier, or else the preset, or else NULL. */
const struct carrier *carrier_store_find(struct txn *txn, const char *tenant, const char *id);

/* Returns only the tenant's own carriers, sorted by id. */
struct list carrier_store_own(struct txn *txn, const char *tenant);

void carrier_store_write(struct txn *txn, enum db_write how, const struct carrier *carrier);

/* Returns a map of the stored codes by key. `keys` may repeat. */
struct map code_store_fetch(struct txn *txn, const struct list *keys, enum db_locking locking);

/* Returns all of a carrier's stored codes, mapped or not. */
struct list code_store_of_carrier(struct txn *txn, const char *tenant, const char *carrier);

int64_t code_store_count(struct txn *txn, const char *tenant, const char *carrier);

/* Returns up to `limit` of a tenant's unmapped codes, in the order of their keys. */
struct list code_store_unmapped(struct txn *txn, const char *tenant, const char *after_key,
                                size_t limit);

void code_store_write(struct txn *txn, enum db_write how, const struct list *codes);

#endif
