#include "base/bitmap.h"

#include <glib.h>

#define WORD_BITS 64

static uint64_t bit_of(size_t number)
{
    return UINT64_C(1) << number % WORD_BITS;
}

static void grow(struct bitmap *bitmap, size_t word_count)
{
    if (word_count <= bitmap->word_count)
        return;

    word_count += word_count / 8;
    bitmap->words = g_renew(uint64_t, bitmap->words, word_count);
    memset(bitmap->words + bitmap->word_count, 0,
           (word_count - bitmap->word_count) * sizeof *bitmap->words);
    bitmap->word_count = word_count;
}

void bitmap_fini(struct bitmap *bitmap)
{
    g_free(bitmap->words);
    *bitmap = (struct bitmap){ 0 };
}

void bitmap_add(struct bitmap *bitmap, size_t number)
{
    grow(bitmap, number / WORD_BITS + 1);
    bitmap->words[number / WORD_BITS] |= bit_of(number);
}

void bitmap_add_all(struct bitmap *bitmap, const struct bitmap *other)
{
    grow(bitmap, other->word_count);
    for (size_t i = 0; i < other->word_count; i++)
        bitmap->words[i] |= other->words[i];
}

void bitmap_remove(struct bitmap *bitmap, size_t number)
{
    if (number / WORD_BITS < bitmap->word_count)
        bitmap->words[number / WORD_BITS] &= ~bit_of(number);
}

size_t bitmap_count(const struct bitmap *bitmap)
{
    size_t count = 0;

    for (size_t i = 0; i < bitmap->word_count; i++)
        count += (size_t)__builtin_popcountll(bitmap->words[i]);
    return count;
}

size_t bitmap_next(const struct bitmap *bitmap, size_t from)
{
    uint64_t wanted = ~(bit_of(from) - 1);

    for (size_t i = from / WORD_BITS; i < bitmap->word_count; i++) {
        uint64_t found = bitmap->words[i] & wanted;

        if (found != 0)
            return i * WORD_BITS + (size_t)__builtin_ctzll(found);
        wanted = UINT64_MAX;
    }
    return BITMAP_END;
}
