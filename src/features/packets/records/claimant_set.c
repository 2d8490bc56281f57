#include "features/packets/records/claimant_set.h"

#include <endian.h>
#include <glib.h>

#include "base/hash.h"

#define MIN_SLOTS 16
#define HASH_BITS 32

void claimant_set_clear(struct claimant_set *set)
{
    g_free(set->hashes);
    g_free(set->slots);
    *set = (struct claimant_set){ 0 };
}

/* The table is at most half full. */
static size_t capacity(const struct claimant_set *set)
{
    return set->slot_count / 2;
}

size_t claimant_set_bytes(const struct claimant_set *set)
{
    return set->slot_count * sizeof *set->slots + capacity(set) * sizeof *set->hashes;
}

uint32_t claimant_hash(int64_t salt, const char *user)
{
    return (uint32_t)hash_bytes((uint64_t)salt, slice_of(user));
}

static size_t wrap(const struct claimant_set *set, size_t slot)
{
    return slot & (set->slot_count - 1);
}

/* Returns the first slot that contains `held`, in the probe sequence of claim `seq`. */
static uint32_t *slot_with(const struct claimant_set *set, int64_t seq, int64_t held)
{
    size_t at = wrap(set, set->hashes[seq - 1]);

    while (set->slots[at] != held)
        at = wrap(set, at + 1);
    return &set->slots[at];
}

static void grow(struct claimant_set *set)
{
    set->slot_count = set->slot_count == 0 ? MIN_SLOTS : 2 * set->slot_count;
    set->hashes = g_renew(uint32_t, set->hashes, capacity(set));
    g_free(set->slots);
    set->slots = g_new0(uint32_t, set->slot_count);
    for (int64_t seq = 1; seq <= set->count; seq++)
        *slot_with(set, seq, 0) = (uint32_t)seq;
}

int64_t claimant_checksum_toggle(int64_t checksum, int64_t seq, uint32_t hash)
{
    uint64_t entry = (uint64_t)seq << HASH_BITS | hash;

    return checksum ^ (int64_t)(hash_mix(entry) >> 1);
}

static void toggle_last(struct claimant_set *set)
{
    set->checksum =
        claimant_checksum_toggle(set->checksum, set->count, set->hashes[set->count - 1]);
}

void claimant_set_add(struct claimant_set *set, uint32_t hash)
{
    if ((size_t)set->count == capacity(set))
        grow(set);
    set->hashes[set->count++] = hash;
    *slot_with(set, set->count, 0) = (uint32_t)set->count;
    toggle_last(set);
}

/* No other claim's probe passes the latest one's slot, so that slot can simply be emptied. */
void claimant_set_truncate(struct claimant_set *set, int64_t count)
{
    for (; set->count > max_i64(count, 0); set->count--) {
        *slot_with(set, set->count, set->count) = 0;
        toggle_last(set);
    }
}

int64_t claimant_set_find(const struct claimant_set *set, uint32_t hash, int64_t after_seq)
{
    if (set->count == 0)
        return 0;

    for (size_t at = wrap(set, hash); set->slots[at] != 0; at = wrap(set, at + 1)) {
        int64_t seq = set->slots[at];

        if (seq > after_seq && set->hashes[seq - 1] == hash)
            return seq;
    }
    return 0;
}

struct slice claimant_set_pack(const struct claimant_set *set, struct arena *arena, int64_t skipped,
                               int64_t count)
{
    uint32_t *packed = arena_alloc(arena, (size_t)count * sizeof *packed);

    REQUIRE(skipped + count <= set->count);
    for (int64_t i = 0; i < count; i++)
        packed[i] = htole32(set->hashes[skipped + i]);
    return (struct slice){ (const char *)packed, (size_t)count * sizeof *packed };
}

void claimant_set_add_packed(struct claimant_set *set, int64_t skipped, struct slice packed)
{
    uint32_t hash;

    REQUIRE(skipped <= set->count);
    for (size_t i = (size_t)(set->count - skipped); i < packed.size / sizeof hash; i++) {
        memcpy(&hash, packed.data + i * sizeof hash, sizeof hash);
        claimant_set_add(set, le32toh(hash));
    }
}
