/* claimant_set.h - who has claimed from one packet, in memory. One thread at a time.
 *
 * An index on users would put each claim on a random page of the store, and each commit would write
 * them all. So claims are only appended, and this set says which of them may be a user's. It keeps
 * a 32-bit hash of each claimant. Two users can have the same hash, so a match must be checked
 * against its row; but a user whose hash is absent has certainly not claimed. */
#ifndef FEATURES_PACKETS_RECORDS_CLAIMANT_SET_H
#define FEATURES_PACKETS_RECORDS_CLAIMANT_SET_H

#include "base/arena.h"

/* A struct of zeros is an empty set. */
struct claimant_set {
    uint32_t *hashes; /* in the order of the claims */
    int64_t count;
    int64_t checksum; /* of the hashes and their places */
    uint32_t *slots;  /* a hash table of the claims' numbers */
    size_t slot_count;
};

/* Frees the set's memory, and leaves it empty and ready for use. */
void claimant_set_clear(struct claimant_set *set);

size_t claimant_set_bytes(const struct claimant_set *set);

/* `salt` is the packet's secret, so nobody can choose names that collide. Hashes are stored. */
uint32_t claimant_hash(int64_t salt, const char *user);

/* Returns the checksum with this claim added or, if the claim was in it, removed. */
int64_t claimant_checksum_toggle(int64_t checksum, int64_t seq, uint32_t hash);

void claimant_set_add(struct claimant_set *set, uint32_t hash);

/* Forgets all but the first `count` claims. */
void claimant_set_truncate(struct claimant_set *set, int64_t count);

/* Returns the number of the first claim after `after_seq` that has this hash, or 0. */
int64_t claimant_set_find(const struct claimant_set *set, uint32_t hash, int64_t after_seq);

/* Returns the hashes of the `count` claims after the first `skipped`, as the store keeps them. */
struct slice claimant_set_pack(const struct claimant_set *set, struct arena *arena, int64_t skipped,
                               int64_t count);

/* Adds hashes that were packed with the same `skipped`, except those that the set has already. */
void claimant_set_add_packed(struct claimant_set *set, int64_t skipped, struct slice packed);

#endif
