/* claimant_set.h - who has claimed from one packet, in memory. One thread at a time.
 *
 * An index on users would put each claim on a random page of the store, and each commit would write
 * them all. So claims are only appended, and a roll says which of them may be a user's. It keeps a
 * 32-bit mark of each claimer. Two users can have the same mark, so a match must be checked against
 * its row; but a user whose mark is absent has certainly not claimed. */
#ifndef FEATURES_PACKETS_RECORDS_CLAIMANT_SET_H
#define FEATURES_PACKETS_RECORDS_CLAIMANT_SET_H

#include "base/arena.h"

/* Start with all zeros. */
struct claimant_set {
    uint32_t *hashes; /* in the order of the claims */
    int64_t count;
    int64_t checksum; /* of the marks and their places: rolls that differ have different sums */
    uint32_t *slots;  /* a hash table of claims' numbers, by their marks */
    size_t slot_count;
};

/* Leaves it empty, and ready for use again. */
void claimant_set_clear(struct claimant_set *set);

size_t claimant_set_bytes(const struct claimant_set *set);

/* `salt` is the packet's secret, so that nobody can choose names that collide. Marks are stored. */
uint32_t claimant_hash(int64_t salt, const char *user);

/* The sum with this claim added or, if it was in the sum, taken out again. */
int64_t claimant_checksum_toggle(int64_t checksum, int64_t seq, uint32_t hash);

/* Adds the next claim. */
void claimant_set_add(struct claimant_set *set, uint32_t hash);

/* Forgets all but the first `count` claims. */
void claimant_set_truncate(struct claimant_set *set, int64_t count);

/* The number of the first claim with this mark that follows `after_seq`, or 0. */
int64_t claimant_set_find(const struct claimant_set *set, uint32_t hash, int64_t after_seq);

/* The marks of the `count` claims after the first `skipped`, as the store keeps them. */
struct slice claimant_set_pack(const struct claimant_set *set, struct arena *arena, int64_t skipped,
                               int64_t count);

/* Adds what claimant_set_pack gave for the claims after the first `skipped`, but for any that it
 * has. */
void claimant_set_add_packed(struct claimant_set *set, int64_t skipped, struct slice packed);

#endif
