#include "base/list.h"

#define MIN_CAPACITY 8

void list_append(struct list *list, const void *item)
{
    REQUIRE(item != NULL);

    if (list->count + 1 >= list->capacity) {
        size_t capacity = list->capacity == 0 ? MIN_CAPACITY : list->capacity * 2;
        void **items = arena_alloc(list->arena, capacity * sizeof *items);

        if (list->count > 0)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
    list->items[list->count] = NULL;
}

struct list list_of(struct arena *arena, const void *only_item)
{
    struct list list = list_in(arena);

    list_append(&list, only_item);
    return list;
}

void *list_pop(struct list *list)
{
    REQUIRE(list->count > 0);

    void *item = list->items[--list->count];

    list->items[list->count] = NULL;
    return item;
}

void *list_slots(const struct list *list)
{
    static void *no_items[] = { NULL };

    return list->count == 0 ? no_items : list->items;
}

struct list list_copy(const struct list *list)
{
    struct list copy = list_in(list->arena);

    for (size_t i = 0; i < list->count; i++)
        list_append(&copy, list->items[i]);
    return copy;
}
