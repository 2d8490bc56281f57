#include "messages/channels/trunk_prefix.h"

#include "base/buf.h"
#include "base/text/text.h"

/* No code starts another. All but these have three digits. */
#define ONE_DIGIT_CODES "17"
#define TWO_DIGIT_CODES                                                                       \
    " 20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58 60 61 62" \
    " 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98 "

/* In these countries a 0 at the start is part of the number. Everywhere else it never is. */
#define CODES_THAT_KEEP_ZERO " 39 225 229 241 242 378 379 "

/* Prefixes other than 0. A number may start with the same digits, so its length decides. */
static const struct trunk {
    const char *code;
    const char *prefix;
    size_t digits; /* that follow it */
} trunks[] = {
    { "1", "1", 10 },  { "7", "8", 10 },   { "36", "06", 9 },   { "36", "06", 8 },
    { "52", "1", 10 }, { "52", "01", 10 }, { "52", "044", 10 }, { "52", "045", 10 },
    { "370", "8", 8 }, { "375", "8", 9 },  { "375", "80", 9 },  { "692", "1", 7 },
    { "993", "8", 8 }, { "998", "8", 9 },
};

static bool is_listed(struct arena *arena, const char *codes, const char *code)
{
    return strstr(codes, arena_printf(arena, " %s ", code)) != NULL;
}

static const char *code_of(struct arena *arena, const char *number)
{
    if (strchr(ONE_DIGIT_CODES, *number) != NULL)
        return arena_printf(arena, "%.1s", number);

    const char *two = arena_printf(arena, "%.2s", number);

    return is_listed(arena, TWO_DIGIT_CODES, two) ? two : arena_printf(arena, "%.3s", number);
}

const char *trunk_remove(struct arena *arena, const char *number)
{
    const char *code = code_of(arena, number);
    const char *national = number + strlen(code);

    for (size_t i = 0; i < COUNT_OF(trunks); i++) {
        const struct trunk *trunk = &trunks[i];

        if (text_is(trunk->code, code) && text_starts_with(national, trunk->prefix) &&
            strlen(national) == strlen(trunk->prefix) + trunk->digits)
            return trunk_remove(
                arena, arena_printf(arena, "%s%s", code, national + strlen(trunk->prefix)));
    }
    if (*national != '0' || is_listed(arena, CODES_THAT_KEEP_ZERO, code))
        return number;
    return trunk_remove(arena, arena_printf(arena, "%s%s", code, national + 1));
}

void trunk_add_spellings(struct list *spellings, const char *number)
{
    struct arena *arena = spellings->arena;
    const char *code = code_of(arena, number);
    const char *national = number + strlen(code);

    for (size_t i = 0; i < COUNT_OF(trunks); i++) {
        if (text_is(trunks[i].code, code) && strlen(national) == trunks[i].digits)
            list_append(spellings,
                        arena_printf(arena, "+%s%s%s", code, trunks[i].prefix, national));
    }
    if (!is_listed(arena, CODES_THAT_KEEP_ZERO, code))
        list_append(spellings, arena_printf(arena, "+%s0%s", code, national));
}
