#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#define FIRST_BLOCK_SIZE (4 * KIB)
#define LARGEST_BLOCK_SIZE (64 * KIB)

/* AddressSanitizer sees an overrun only at the edge of a malloc. */
#ifdef __SANITIZE_ADDRESS__
#define ONE_OBJECT_A_BLOCK true
#else
#define ONE_OBJECT_A_BLOCK false
#endif

struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
};

struct arena {
    struct block *blocks;
    char *spare;
    size_t spare_size;
    size_t block_size;
    alignas(max_align_t) char first_block[FIRST_BLOCK_SIZE];
};

struct arena *arena_new(void)
{
    struct arena *arena = malloc(sizeof *arena);

    REQUIRE(arena != NULL);
    arena->blocks = NULL;
    arena->spare = arena->first_block;
    arena->spare_size = FIRST_BLOCK_SIZE;
    arena->block_size = FIRST_BLOCK_SIZE;
    return arena;
}

void arena_free(struct arena *arena)
{
    if (arena == NULL)
        return;

    while (arena->blocks != NULL) {
        struct block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
    free(arena);
}

static char *add_block(struct arena *arena, size_t size)
{
    struct block *block = malloc(sizeof *block + size);

    REQUIRE(block != NULL);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t alignment = alignof(max_align_t);
    size_t padded = (size + alignment - 1) / alignment * alignment;

    if (ONE_OBJECT_A_BLOCK)
        return add_block(arena, size);

    if (padded > arena->spare_size) {
        /* A large object gets its own block, so that the current one's room is not wasted. */
        if (padded > arena->block_size / 2)
            return add_block(arena, size);
        arena->block_size = min_size(arena->block_size * 2, LARGEST_BLOCK_SIZE);
        arena->spare = add_block(arena, arena->block_size);
        arena->spare_size = arena->block_size;
    }

    void *object = arena->spare;

    arena->spare += padded;
    arena->spare_size -= padded;
    return object;
}

void *arena_zalloc(struct arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

struct slice arena_copy(struct arena *arena, struct slice bytes)
{
    if (bytes.data == NULL)
        return NO_SLICE;

    char *copy = arena_alloc(arena, bytes.size + 1);

    memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (struct slice){ copy, bytes.size };
}

const char *arena_text(struct arena *arena, struct slice bytes)
{
    return arena_copy(arena, bytes).data;
}

const char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_text(arena, slice_of(text));
}
