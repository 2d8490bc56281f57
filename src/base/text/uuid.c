#include "base/text/uuid.h"

#include <stdlib.h>
#include <strings.h>

#include "base/hash.h"

/* An "h" is the next digit of the hash, and an "i" the next of the id. The two 8s are the version
 * and the variant. */
static const char layout[] = "hhhhhhhh-hhhh-8hhi-8iii-iiiiiiiiiiii";

#define DIGIT_BITS 4
#define TOP_DIGIT_SHIFT 60

static void format(char *text, int64_t id)
{
    uint64_t id_left = (uint64_t)id;
    uint64_t hash_left = hash_mix(id_left);

    for (size_t i = 0; i < sizeof layout; i++) {
        uint64_t *source = layout[i] == 'h' ? &hash_left : layout[i] == 'i' ? &id_left : NULL;

        text[i] = layout[i];
        if (source != NULL) {
            text[i] = "0123456789abcdef"[*source >> TOP_DIGIT_SHIFT];
            *source <<= DIGIT_BITS;
        }
    }
}

const char *uuid_of_id(struct arena *arena, int64_t id)
{
    if (id == 0)
        return NULL;

    char *text = arena_alloc(arena, sizeof layout);

    format(text, id);
    return text;
}

int64_t uuid_to_id(const char *text)
{
    char digits[sizeof layout] = "";
    char expected[sizeof layout];
    size_t count = 0;

    if (strlen(text) != strlen(layout))
        return 0;
    for (size_t i = 0; i < sizeof layout; i++) {
        if (layout[i] == 'i')
            digits[count++] = text[i];
    }

    int64_t id = strtoll(digits, NULL, 16);

    format(expected, id);
    return strcasecmp(text, expected) == 0 ? id : 0;
}
