/* claimant_cache.h - this node's rolls, for the packets that were used last. Any engine thread.
 *
 * The store is the truth. A roll is brought into line with its packet's row before each use, so it
 * may be dropped, fall behind other nodes, or hold claims that were then rolled back. */
#ifndef FEATURES_PACKETS_RECORDS_CLAIMANT_CACHE_H
#define FEATURES_PACKETS_RECORDS_CLAIMANT_CACHE_H

#include "core/engine/txn.h"
#include "features/packets/records/claimant_set.h"
#include "features/packets/records/packet.h"

struct claimant_cache;

struct claimant_cache *claimant_cache_new(void);
void claimant_cache_free(struct claimant_cache *cache);

/* The roll of the packet's claims. The caller may add to it. Until claimant_cache_unlock, other
 * threads wait, so the caller must not lock or write rows. */
struct claimant_set *claimant_cache_lock(struct claimant_cache *cache, struct txn *txn,
                                         const struct packet *packet);
void claimant_cache_unlock(struct claimant_cache *cache);

/* The claims that any of `users` have made, by user. */
struct map claimant_cache_find_claims(struct txn *txn, const struct claimant_set *set,
                                      const struct packet *packet, const struct list *users);

#endif
