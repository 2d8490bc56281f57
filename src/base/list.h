/* list.h - a growing array of pointers, in an arena. One thread at a time. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include "base/arena.h"

struct list {
    struct arena *arena;
    void **items; /* ends with NULL, unless nothing was ever appended */
    size_t count;
    size_t capacity;
};

static inline struct list list_in(struct arena *arena)
{
    return (struct list){ .arena = arena };
}

/* `item` must not be NULL. The list does not remember whether it was const. */
void list_append(struct list *list, const void *item);

struct list list_of(struct arena *arena, const void *only_item);

/* Returns a new list of the same items, in the same arena. */
struct list list_copy(const struct list *list);

/* Removes and returns the last item, which must exist. */
void *list_pop(struct list *list);

static inline void *list_at(const struct list *list, size_t index)
{
    REQUIRE(index < list->count);
    return list->items[index];
}

/* Returns NULL if the list is empty. */
static inline void *list_first(struct list list)
{
    return list.count == 0 ? NULL : list.items[0];
}

/* Returns the items as an array that ends with NULL, even if the list is empty. */
void *list_slots(const struct list *list);

/* Runs the next statement with `type *name` set to each item. It must not add to the list.
 *
 *     LIST_EACH (struct job, job, &jobs)
 *         job->priority = 0;
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `name` form a declaration
#define LIST_EACH(type, name, list)                                                            \
    for (type **name##_slot = list_slots(list), *name; (name = *(void **)name##_slot) != NULL; \
         name##_slot++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
