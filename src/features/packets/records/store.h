/* store.h - the SQL of packets and claims. For the thread that has the transaction. Results live in
 * its arena, unless another is given. */
#ifndef FEATURES_PACKETS_RECORDS_STORE_H
#define FEATURES_PACKETS_RECORDS_STORE_H

#include "core/api/page.h"
#include "core/engine/txn.h"
#include "features/packets/records/claimant_set.h"
#include "features/packets/records/packet.h"

const char *packet_name(struct arena *arena, const char *tenant, const char *id);

/* By name. `names` may repeat. */
struct map packet_store_fetch(struct txn *txn, const struct list *names, enum db_locking locking);

/* NULL if there is none. */
struct packet *packet_store_find(struct txn *txn, const char *name, enum db_locking locking);

void packet_store_write(struct txn *txn, enum db_write how, const struct list *packets);

/* Newest first, and one more than the page's limit if another page follows. */
struct list packet_store_list(struct txn *txn, const char *tenant, struct page_request page);

int64_t packet_store_count(struct txn *txn, const char *tenant);

/* Locks up to `limit` that ended by `cutoff_ms` and still have claims or shares. */
struct list packet_store_prunable(struct txn *txn, int64_t cutoff_ms, size_t limit);

void claim_store_insert(struct txn *txn, const struct list *claims);

/* Up to `limit` that follow `after_seq`, in order. */
struct list claim_store_list(struct txn *txn, struct arena *arena, const struct packet *packet,
                             int64_t after_seq, size_t limit);

/* Those with the given numbers, in no set order. */
struct list claim_store_fetch(struct txn *txn, const struct packet *packet, struct db_args seqs);

/* Deletes the first `limit` that are left, and returns how many that was at most. */
int64_t claim_store_prune(struct txn *txn, const struct packet *packet, int64_t limit);

/* shares.c: a packet's shares in the store, packed into parts, so that a million take a thousand
 * rows. Once all of a part is claimed, it also holds the marks of its claimers (roll.h).
 * For the thread that has the transaction. */

/* It is part of the store's format. */
#define SHARES_PER_PART 1024

struct share_part {
    int64_t packet_number;
    int64_t part; /* from 0 */
    struct slice shares;
    struct slice hashes;
};

void shares_insert(struct txn *txn, const struct packet *packet, const int64_t *shares);

/* The `count` shares that follow the first `skipped`. One that is not in the store is 0. */
int64_t *shares_read(struct txn *txn, struct arena *arena, const struct packet *packet,
                     int64_t skipped, int64_t count);

/* These two use only the key and the marks of a part. The list is in order. */
void shares_write_hashes(struct txn *txn, const struct list *parts);
struct list shares_read_hashes(struct txn *txn, struct arena *arena, const struct packet *packet,
                               int64_t first_part, int64_t end_part);

void shares_delete(struct txn *txn, const struct packet *packet);

/* claimant_cache.c: this node's rolls, for the packets that were used last. Any engine thread.
 *
 * The store is the truth. A roll is brought into line with its packet's row before each use, so it
 * may be dropped, fall behind other nodes, or hold claims that were then rolled back. */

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
