#include "features/packets/records/packet.h"

#include <stdlib.h>

#include "base/hash.h"

const char *const split_names[SPLIT_COUNT] = {
    [SPLIT_DOUBLE_AVERAGE] = "double_average",
    [SPLIT_LINE_SEGMENT] = "line_segment",
    [SPLIT_RANDOM] = "random",
    [SPLIT_EQUAL] = "equal",
};

/* Returns a uniformly random number from 1 to `highest`. */
static int64_t draw(struct random_pool *pool, int64_t highest)
{
    uint64_t range = (uint64_t)highest;
    uint64_t fair_limit = UINT64_MAX - UINT64_MAX % range;
    uint64_t value;

    do {
        if (pool->left == 0) {
            pool->fill(pool->values, sizeof pool->values);
            pool->left = RANDOM_POOL_SIZE;
        }
        value = pool->values[--pool->left];
    } while (value >= fair_limit);
    return (int64_t)(value % range) + 1;
}

/* Each share is at most `times` the mean of what remains, and the last takes the rest. */
static void draw_one_by_one(int64_t *shares, int64_t amount, int64_t count, int64_t times,
                            struct random_pool *pool)
{
    for (int64_t i = 0; i < count - 1; i++) {
        int64_t later = count - 1 - i;

        shares[i] = draw(pool, min_i64(times * amount / (later + 1), amount - later));
        amount -= shares[i];
    }
    shares[count - 1] = amount;
}

/* This is a hash set of positive numbers, with more slots than it will ever have members. */
struct cuts {
    int64_t *slots;
    size_t size;
};

/* Returns false if the set has the cut already. */
static bool add_cut(struct cuts *cuts, int64_t cut)
{
    size_t at = hash_mix((uint64_t)cut) % cuts->size;

    while (cuts->slots[at] != 0 && cuts->slots[at] != cut)
        at = (at + 1) % cuts->size;

    bool is_new = cuts->slots[at] == 0;

    cuts->slots[at] = cut;
    return is_new;
}

static int compare_cuts(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

/* Robert Floyd's sampling takes one draw for each cut, even where nearly every place is cut. */
static void cut_line(int64_t *shares, int64_t amount, int64_t count, struct random_pool *pool)
{
    struct arena *scratch = arena_new();
    struct cuts cuts = { .size = 2 * (size_t)count };

    cuts.slots = arena_zalloc(scratch, cuts.size * sizeof *cuts.slots);
    for (int64_t i = 0; i < count - 1; i++) {
        int64_t highest = amount - count + 1 + i;

        shares[i] = draw(pool, highest);
        if (!add_cut(&cuts, shares[i])) {
            shares[i] = highest;
            add_cut(&cuts, highest);
        }
    }
    arena_free(scratch);

    shares[count - 1] = amount;
    qsort(shares, (size_t)count, sizeof *shares, compare_cuts);
    for (int64_t i = count - 1; i > 0; i--)
        shares[i] -= shares[i - 1];
}

static void divide_equally(int64_t *shares, int64_t amount, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        shares[i] = amount / count + (i < amount % count ? 1 : 0);
}

/* Without a shuffle, `random` would pay most to the last claimant, and `equal` to the first. */
static void shuffle(int64_t *shares, int64_t count, struct random_pool *pool)
{
    for (int64_t i = count - 1; i > 0; i--) {
        int64_t other = draw(pool, i + 1) - 1;
        int64_t moved = shares[other];

        shares[other] = shares[i];
        shares[i] = moved;
    }
}

int64_t *split_amount(struct arena *arena, enum split split, int64_t amount, int64_t count,
                      struct random_pool *pool)
{
    REQUIRE(count >= 1 && count <= PACKET_MAX_SHARES);
    REQUIRE(amount >= count && amount <= PACKET_MAX_AMOUNT);

    int64_t *shares = arena_alloc(arena, (size_t)count * sizeof *shares);

    if (split == SPLIT_LINE_SEGMENT)
        cut_line(shares, amount, count, pool);
    else if (split == SPLIT_EQUAL)
        divide_equally(shares, amount, count);
    else
        draw_one_by_one(shares, amount, count, split == SPLIT_DOUBLE_AVERAGE ? 2 : 1, pool);
    shuffle(shares, count, pool);
    return shares;
}
