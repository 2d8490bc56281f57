/* bitmap.h - a set of small numbers, with one bit for each. One thread at a time. */
#ifndef BASE_BITMAP_H
#define BASE_BITMAP_H

#include "base/base.h"

#define BITMAP_END SIZE_MAX

/* It starts as zeros, and grows as numbers are added. */
struct bitmap {
    uint64_t *words;
    size_t word_count;
};

/* Leaves the set empty. */
void bitmap_fini(struct bitmap *bitmap);

void bitmap_add(struct bitmap *bitmap, size_t number);
void bitmap_add_all(struct bitmap *bitmap, const struct bitmap *other);
void bitmap_remove(struct bitmap *bitmap, size_t number);

size_t bitmap_count(const struct bitmap *bitmap);

/* Returns the lowest member that is at least `from`, or BITMAP_END. */
size_t bitmap_next(const struct bitmap *bitmap, size_t from);

#endif
