/* store.h - packets, claims and shares in the store, and a cache of who has claimed. Only the
 * thread that has the transaction may call it. Results are in its arena by default. */
#ifndef FEATURES_PACKETS_RECORDS_STORE_H
#define FEATURES_PACKETS_RECORDS_STORE_H

#include "core/api/page.h"
#include "core/engine/txn.h"
#include "features/packets/records/claimant_set.h"
#include "features/packets/records/packet.h"

const char *packet_name(struct arena *arena, const char *tenant, const char *id);

/* Returns a map of the packets by name. `names` may repeat. */
struct map packet_store_fetch(struct txn *txn, const struct list *names, enum db_locking locking);

/* Returns NULL if there is no such packet. */
struct packet *packet_store_find(struct txn *txn, const char *name, enum db_locking locking);

void packet_store_write(struct txn *txn, enum db_write how, const struct list *packets);

/* Returns the newest first, and one more than the page's limit if another page follows. */
struct list packet_store_list(struct txn *txn, const char *tenant, struct page_request page);

int64_t packet_store_count(struct txn *txn, const char *tenant);

/* Returns how many it has frozen. It reads every packet. */
int64_t packet_store_freeze_open(struct txn *txn);

/* Locks up to `limit` packets that ended by `cutoff_ms` and still have claims or shares. */
struct list packet_store_prunable(struct txn *txn, int64_t cutoff_ms, size_t limit);

void claim_store_insert(struct txn *txn, const struct list *claims);

/* Returns up to `limit` claims that follow `after_seq`, in order. */
struct list claim_store_list(struct txn *txn, struct arena *arena, const struct packet *packet,
                             int64_t after_seq, size_t limit);

/* Returns the claims with the given numbers, in any order. */
struct list claim_store_fetch(struct txn *txn, const struct packet *packet, struct db_args seqs);

/* Deletes the first `limit` remaining claims, and returns an upper bound on how many there were. */
int64_t claim_store_prune(struct txn *txn, const struct packet *packet, int64_t limit);

/* shares.c packs shares into parts, so that a million take a thousand rows. A fully claimed part
 * also holds the hashes of its claimants. The size of a part is fixed by the store's format. */

#define SHARES_PER_PART 1024

struct share_part {
    int64_t packet_number;
    int64_t part; /* from 0 */
    struct slice shares;
    struct slice hashes;
};

/* Returns a list of share_part, for shares_insert. Any thread may call it. */
struct list shares_pack(struct arena *arena, const int64_t *shares, int64_t count);

void shares_insert(struct txn *txn, const struct packet *packet, const struct list *parts);

/* Returns the `count` shares after the first `skipped`. One that is not in the store is 0. */
int64_t *shares_read(struct txn *txn, struct arena *arena, const struct packet *packet,
                     int64_t skipped, int64_t count);

/* These two use only the key and the hashes of each part. The parts are in order. */
void shares_write_hashes(struct txn *txn, const struct list *parts);
struct list shares_read_hashes(struct txn *txn, struct arena *arena, const struct packet *packet,
                               int64_t first_part, int64_t end_part);

void shares_delete(struct txn *txn, const struct packet *packet);

/* claimant_cache.c keeps the claimant sets of recently used packets. Each use first corrects the
 * set from the store, so it may be dropped, be out of date, or have claims that were rolled
 * back. */

struct claimant_cache;

struct claimant_cache *claimant_cache_new(void);
void claimant_cache_free(struct claimant_cache *cache);

/* Returns the packet's set, to which the caller may add. Other threads wait until
 * claimant_cache_unlock, so the caller must not lock or write rows before that. */
struct claimant_set *claimant_cache_lock(struct claimant_cache *cache, struct txn *txn,
                                         const struct packet *packet);
void claimant_cache_unlock(struct claimant_cache *cache);

/* Returns a map, by user, of the claims that any of `users` have made. */
struct map claimant_cache_find_claims(struct txn *txn, const struct claimant_set *set,
                                      const struct packet *packet, const struct list *users);

#endif
