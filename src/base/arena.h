/* arena.h - memory that is freed all at once. A request, a commit or an attempt has one arena. One
 * thread at a time. Running out of memory aborts, because sizes are checked where input arrives. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/base.h"

struct arena;

struct arena *arena_new(void);

/* Frees everything that was taken from the arena. NULL is allowed. */
void arena_free(struct arena *arena);

void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_zalloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* The copies are NUL-terminated. The copy of an absent value (NULL) is absent too. */
struct slice arena_copy(struct arena *arena, struct slice bytes);
const char *arena_text(struct arena *arena, struct slice bytes);
const char *arena_strdup(struct arena *arena, const char *text);

#endif
