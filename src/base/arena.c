#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#define FIRST_CHUNK_SIZE (4 * KIB)
#define MAX_CHUNK_SIZE (64 * KIB)

/* AddressSanitizer sees an overrun only at the edge of memory that came from malloc. */
#ifdef __SANITIZE_ADDRESS__
#define ONE_OBJECT_PER_CHUNK true
#else
#define ONE_OBJECT_PER_CHUNK false
#endif

struct chunk {
    struct chunk *next;
    alignas(max_align_t) char bytes[];
};

struct arena {
    struct chunk *chunks;
    char *spare;
    size_t spare_size;
    size_t chunk_size;
    alignas(max_align_t) char first_chunk[FIRST_CHUNK_SIZE];
};

struct arena *arena_new(void)
{
    struct arena *arena = malloc(sizeof *arena);

    REQUIRE(arena != NULL);
    arena->chunks = NULL;
    arena->spare = arena->first_chunk;
    arena->spare_size = FIRST_CHUNK_SIZE;
    arena->chunk_size = FIRST_CHUNK_SIZE;
    return arena;
}

void arena_free(struct arena *arena)
{
    if (arena == NULL)
        return;

    while (arena->chunks != NULL) {
        struct chunk *chunk = arena->chunks;

        arena->chunks = chunk->next;
        free(chunk);
    }
    free(arena);
}

static char *add_chunk(struct arena *arena, size_t size)
{
    struct chunk *chunk = malloc(sizeof *chunk + size);

    REQUIRE(chunk != NULL);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t alignment = alignof(max_align_t);
    size_t padded = (size + alignment - 1) / alignment * alignment;

    if (ONE_OBJECT_PER_CHUNK)
        return add_chunk(arena, size);

    if (padded > arena->spare_size) {
        /* A large object gets its own chunk, so that the rest of this one is not wasted. */
        if (padded > arena->chunk_size / 2)
            return add_chunk(arena, size);
        arena->chunk_size = min_size(arena->chunk_size * 2, MAX_CHUNK_SIZE);
        arena->spare = add_chunk(arena, arena->chunk_size);
        arena->spare_size = arena->chunk_size;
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
