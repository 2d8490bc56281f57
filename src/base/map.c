#include "base/map.h"

#include "base/hash.h"

#define MIN_CAPACITY 8

struct map_slot {
    struct slice key; /* absent in a free slot */
    uint64_t hash;
    void *value;
};

/* Returns the slot that has `key`, or the free one where it belongs. The table is never full. */
static struct map_slot *find_slot(const struct map *map, struct slice key, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        struct map_slot *slot = &map->slots[probe & (map->capacity - 1)];

        if (slot->key.data == NULL || (slot->hash == hash && slice_equal(slot->key, key)))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity == 0 ? MIN_CAPACITY : old.capacity * 4;
    map->slots = arena_zalloc(map->arena, map->capacity * sizeof *map->slots);

    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].key.data != NULL)
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    }
}

void *map_get(const struct map *map, struct slice key)
{
    if (map->count == 0)
        return NULL;
    return find_slot(map, key, hash_bytes(0, key))->value;
}

void map_put(struct map *map, struct slice key, const void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);

    uint64_t hash = hash_bytes(0, key);
    struct map_slot *slot = find_slot(map, key, hash);

    if (slot->key.data == NULL) {
        slot->key = arena_copy(map->arena, key);
        slot->hash = hash;
        map->count++;
    }
    slot->value = (void *)value;
}

struct list map_pick(const struct map *map, const struct list *keys)
{
    struct list values = list_in(map->arena);
    struct map seen = map_in(map->arena);

    LIST_EACH (const char, key, keys) {
        void *value = map_get(map, slice_of(key));

        if (value != NULL && map_get(&seen, slice_of(key)) == NULL)
            list_append(&values, value);
        map_put(&seen, slice_of(key), key);
    }
    return values;
}

void *map_get_id(const struct map *map, int64_t id)
{
    return map_get(map, (struct slice){ (const char *)&id, sizeof id });
}

void map_put_id(struct map *map, int64_t id, const void *value)
{
    map_put(map, (struct slice){ (const char *)&id, sizeof id }, value);
}

struct map map_by_id(const struct list *records)
{
    struct map by_id = map_in(records->arena);

    LIST_EACH (int64_t, id, records)
        map_put_id(&by_id, *id, id);
    return by_id;
}
