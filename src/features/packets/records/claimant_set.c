#include "features/packets/records/claimant_set.h"

#include <endian.h>
#include <glib.h>

#include "base/hash.h"

#define FEWEST_SLOTS 16
#define MARK_BITS 32

void claimant_set_clear(struct claimant_set *roll)
{
    g_free(roll->marks);
    g_free(roll->slots);
    *roll = (struct claimant_set){ 0 };
}

/* The table is at most half full. */
static size_t capacity(const struct claimant_set *roll)
{
    return roll->slot_count / 2;
}

size_t claimant_set_bytes(const struct claimant_set *roll)
{
    return roll->slot_count * sizeof *roll->slots + capacity(roll) * sizeof *roll->marks;
}

uint32_t claimant_set_mark(int64_t salt, const char *user)
{
    return (uint32_t)hash_bytes((uint64_t)salt, slice_of(user));
}

static size_t wrap(const struct claimant_set *roll, size_t slot)
{
    return slot & (roll->slot_count - 1);
}

/* The slot that holds `held`, on the way that the mark of claim `seq` takes through the table. */
static uint32_t *slot_with(const struct claimant_set *roll, int64_t seq, int64_t held)
{
    size_t at = wrap(roll, roll->marks[seq - 1]);

    while (roll->slots[at] != held)
        at = wrap(roll, at + 1);
    return &roll->slots[at];
}

static void grow(struct claimant_set *roll)
{
    roll->slot_count = roll->slot_count == 0 ? FEWEST_SLOTS : 2 * roll->slot_count;
    roll->marks = g_renew(uint32_t, roll->marks, capacity(roll));
    g_free(roll->slots);
    roll->slots = g_new0(uint32_t, roll->slot_count);
    for (int64_t seq = 1; seq <= roll->count; seq++)
        *slot_with(roll, seq, 0) = (uint32_t)seq;
}

int64_t claimant_set_sum_toggle(int64_t sum, int64_t seq, uint32_t mark)
{
    uint64_t entry = (uint64_t)seq << MARK_BITS | mark;

    return sum ^ (int64_t)(hash_mix(entry) >> 1);
}

static void toggle_last(struct claimant_set *roll)
{
    roll->sum = claimant_set_sum_toggle(roll->sum, roll->count, roll->marks[roll->count - 1]);
}

void claimant_set_add(struct claimant_set *roll, uint32_t mark)
{
    if ((size_t)roll->count == capacity(roll))
        grow(roll);
    roll->marks[roll->count++] = mark;
    *slot_with(roll, roll->count, 0) = (uint32_t)roll->count;
    toggle_last(roll);
}

/* The latest claim is in no other's way, so its slot can simply be emptied. */
void claimant_set_cut(struct claimant_set *roll, int64_t count)
{
    for (; roll->count > max_i64(count, 0); roll->count--) {
        *slot_with(roll, roll->count, roll->count) = 0;
        toggle_last(roll);
    }
}

int64_t claimant_set_find(const struct claimant_set *roll, uint32_t mark, int64_t after_seq)
{
    if (roll->count == 0)
        return 0;

    for (size_t at = wrap(roll, mark); roll->slots[at] != 0; at = wrap(roll, at + 1)) {
        int64_t seq = roll->slots[at];

        if (seq > after_seq && roll->marks[seq - 1] == mark)
            return seq;
    }
    return 0;
}

struct slice claimant_set_pack(const struct claimant_set *roll, struct arena *arena,
                               int64_t skipped, int64_t count)
{
    uint32_t *packed = arena_alloc(arena, (size_t)count * sizeof *packed);

    REQUIRE(skipped + count <= roll->count);
    for (int64_t i = 0; i < count; i++)
        packed[i] = htole32(roll->marks[skipped + i]);
    return (struct slice){ (const char *)packed, (size_t)count * sizeof *packed };
}

void claimant_set_add_packed(struct claimant_set *roll, int64_t skipped, struct slice packed)
{
    uint32_t mark;

    REQUIRE(skipped <= roll->count);
    for (size_t i = (size_t)(roll->count - skipped); i < packed.size / sizeof mark; i++) {
        memcpy(&mark, packed.data + i * sizeof mark, sizeof mark);
        claimant_set_add(roll, le32toh(mark));
    }
}
