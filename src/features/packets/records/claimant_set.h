/* claimant_set.h - who has claimed from one packet, in memory. One thread at a time.
 *
 * An index on users would put each claim on a random page of the store, and each commit would write
 * them all. So claims are only appended, and a roll says which of them may be a user's. It keeps a
 * 32-bit mark of each claimer. Two users can have the same mark, so a match must be checked against
 * its row; but a user whose mark is absent has certainly not claimed. */
#ifndef PACKETS_RECORDS_CLAIMANT_SET_H
#define PACKETS_RECORDS_CLAIMANT_SET_H

#include "base/buf.h"

/* Start with all zeros. */
struct roll {
    uint32_t *marks; /* in the order of the claims */
    int64_t count;
    int64_t sum;     /* of the marks and their places: rolls that differ have different sums */
    uint32_t *slots; /* a hash table of claims' numbers, by their marks */
    size_t slot_count;
};

/* Leaves it empty, and ready for use again. */
void roll_clear(struct roll *roll);

size_t roll_bytes(const struct roll *roll);

/* `salt` is the packet's secret, so that nobody can choose names that collide. Marks are stored. */
uint32_t roll_mark(int64_t salt, const char *user);

/* The sum with this claim added or, if it was in the sum, taken out again. */
int64_t roll_sum_toggle(int64_t sum, int64_t seq, uint32_t mark);

/* Adds the next claim. */
void roll_add(struct roll *roll, uint32_t mark);

/* Forgets all but the first `count` claims. */
void roll_cut(struct roll *roll, int64_t count);

/* The number of the first claim with this mark that follows `after_seq`, or 0. */
int64_t roll_find(const struct roll *roll, uint32_t mark, int64_t after_seq);

/* The marks of the `count` claims after the first `skipped`, as the store keeps them. */
struct slice roll_pack(const struct roll *roll, struct arena *arena, int64_t skipped,
                       int64_t count);

/* Adds what roll_pack gave for the claims after the first `skipped`, but for any that it has. */
void roll_add_packed(struct roll *roll, int64_t skipped, struct slice packed);

#endif
