/* map.h - a hash table from bytes to pointers, in an arena. Entries are never removed.
 * Any number of threads may read a map that none writes. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/list.h"

struct map_slot;

struct map {
    struct arena *arena;
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

static inline struct map map_in(struct arena *arena)
{
    return (struct map){ .arena = arena };
}

/* Returns NULL if the key is absent. */
void *map_get(const struct map *map, struct slice key);

/* Adds an entry or replaces its value. The key is copied, and the value is borrowed. */
void map_put(struct map *map, struct slice key, const void *value);

/* Returns the values of `keys`, a list of strings. Repeated and absent keys are skipped. */
struct list map_pick(const struct map *map, const struct list *keys);

void *map_get_id(const struct map *map, int64_t id);
void map_put_id(struct map *map, int64_t id, const void *value);

/* Maps records by id, in the list's arena. The first member of each must be its int64_t id. */
struct map map_by_id(const struct list *records);

#endif
