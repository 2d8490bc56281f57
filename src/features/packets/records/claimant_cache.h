/* claimant_cache.h - this node's rolls, for the packets that were used last. Any engine thread.
 *
 * The store is the truth. A roll is brought into line with its packet's row before each use, so it
 * may be dropped, fall behind other nodes, or hold claims that were then rolled back. */
#ifndef PACKETS_RECORDS_CLAIMANT_CACHE_H
#define PACKETS_RECORDS_CLAIMANT_CACHE_H

#include "core/engine/txn.h"
#include "features/packets/records/claimant_set.h"
#include "features/packets/records/packet.h"

struct rolls;

struct rolls *rolls_new(void);
void rolls_free(struct rolls *rolls);

/* The roll of the packet's claims. The caller may add to it. Until rolls_give_back, other threads
 * wait, so the caller must not lock or write rows. */
struct roll *rolls_borrow(struct rolls *rolls, struct txn *txn, const struct packet *packet);
void rolls_give_back(struct rolls *rolls);

/* The claims that any of `users` have made, by user. */
struct map rolls_find_claims(struct txn *txn, const struct roll *roll, const struct packet *packet,
                             const struct list *users);

#endif
