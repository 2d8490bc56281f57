#include "messages/channels/phone.h"

#include <ctype.h>

#include "base/text/text.h"

#define E164_MIN_DIGITS 7
#define E164_MAX_DIGITS 15
#define AMBIGUOUS_DIGITS 11 /* A number this long may or may not include its calling code. */

#define FULL_WIDTH_FIRST 0xff01
#define FULL_WIDTH_LAST 0xff5e
#define FULL_WIDTH_SHIFT 0xfee0

/* In these countries all mobile numbers have one length, so a prefix is easy to detect. */
struct numbering_plan {
    const char *country;
    size_t digits;

    const char *first_digits;
    const char *second_digits;
    const char *fault;
};

static const struct numbering_plan plans[] = {
    { "86", 11, "1", "3456789",
      "is not a Chinese mobile number, which has 11 digits and starts with 13 to 19; "
      "for another country, start with + and its code" },
    { "1", 10, "23456789", "0123456789",
      "is not a North American number, which has 10 digits after +1" },
    { "7", 10, "3456789", "0123456789", "does not have 10 digits after +7" },
};

/* A trunk prefix is dialled only inside a country, like the 0 of 07700 900456. People often keep it
 * after the calling code. The trunk functions take digits that start with a calling code. */

/* No calling code is the start of another. All but these have three digits. */
#define ONE_DIGIT_CODES "17"
#define TWO_DIGIT_CODES                                                                       \
    " 20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58 60 61 62" \
    " 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98 "

/* In these countries a 0 at the start is part of the number. Everywhere else it never is. */
#define CODES_THAT_KEEP_ZERO " 39 225 229 241 242 378 379 "

/* These are the trunk prefixes other than 0. A number can start alike, so its length decides. */
static const struct trunk {
    const char *code;
    const char *prefix;
    size_t digits; /* This many digits follow the prefix. */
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

static const char *trunk_remove(struct arena *arena, const char *number)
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

/* Appends a spelling of `number` for each trunk prefix of its country. `number` has none. */
static void trunk_add_spellings(struct list *spellings, const char *number)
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

/* Returns the ASCII character that this one stands for in a number, or "?". */
static char fold(uint32_t point)
{
    if (point < 0x80)
        return (char)point;
    if (point >= FULL_WIDTH_FIRST && point <= FULL_WIDTH_LAST)
        return (char)(point - FULL_WIDTH_SHIFT);
    if (point == 0x2018 || point == 0x2019)
        return '\'';
    if (point >= 0x2010 && point <= 0x2015)
        return '-';
    return '?';
}

/* Returns a copy in ASCII, without spaces. */
static char *fold_to_ascii(struct arena *arena, const char *typed)
{
    char *folded = arena_alloc(arena, strlen(typed) + 1);
    size_t size = 0;

    for (struct slice rest = slice_of(typed); rest.size > 0;) {
        uint32_t point = '?';
        size_t length = utf8_decode(rest, &point);

        if (!isspace((unsigned char)fold(point)))
            folded[size++] = fold(point);
        rest = slice_between(rest.data + (length == 0 ? 1 : length), rest.data + rest.size);
    }
    folded[size] = '\0';
    return folded;
}

/* A spreadsheet writes a number as 13800138000.0, or protects it with a leading apostrophe. */
static char *strip_spreadsheet_marks(char *text)
{
    char *dot = strchr(text, '.');

    if (dot != NULL && (strcmp(dot, ".0") == 0 || strcmp(dot, ".00") == 0))
        *dot = '\0';
    return *text == '\'' ? text + 1 : text;
}

static bool is_scientific(const char *text)
{
    const char *after_digits = text + strspn(text, "+0123456789.,");

    return after_digits > text && (*after_digits == 'E' || *after_digits == 'e') &&
           (after_digits[1] == '+' || isdigit((unsigned char)after_digits[1]));
}

/* Keeps the digits and a leading "+". Returns false if the rest is not all punctuation. */
static bool keep_digits(char *text)
{
    char *out = text;

    for (const char *at = text; *at != '\0'; at++) {
        if (*text == '+' && text_starts_with(at, "(0)"))
            at += 2; /* In +44 (0) 20, the 0 is a trunk prefix. */
        else if (isdigit((unsigned char)*at) || (*at == '+' && out == text))
            *out++ = *at;
        else if (strchr("-.()", *at) == NULL)
            return false;
    }
    *out = '\0';
    return true;
}

/* Returns the plan of the country whose code starts `digits`, or NULL. */
static const struct numbering_plan *find_plan(const char *digits)
{
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        if (text_starts_with(digits, plans[i].country))
            return &plans[i];
    }
    return NULL;
}

/* Returns the digits that follow the calling code, or NULL if that is not certain. */
static const char *national_part(const char *digits, const char *country)
{
    const struct numbering_plan *plan = find_plan(country);
    size_t count = strlen(digits);

    if (!text_starts_with(digits, country))
        return digits;
    if (plan != NULL)
        return count == plan->digits + strlen(country) ? digits + strlen(country) : digits;
    return count >= AMBIGUOUS_DIGITS ? NULL : digits;
}

static const char *find_fault(const char *international)
{
    const struct numbering_plan *plan = find_plan(international);
    size_t count = strlen(international);

    if (plan != NULL) {
        const char *national = international + strlen(plan->country);
        bool fits = strlen(national) == plan->digits &&
                    strchr(plan->first_digits, national[0]) != NULL &&
                    strchr(plan->second_digits, national[1]) != NULL;

        return fits ? NULL : plan->fault;
    }
    if (count < E164_MIN_DIGITS || count > E164_MAX_DIGITS)
        return "must have 7 to 15 digits, counting the country's code";
    return *international == '0' ? "has a country code that starts with 0" : NULL;
}

const char *phone_normalize(struct arena *arena, const char *typed, const char *country,
                            const char **fault)
{
    char *text = strip_spreadsheet_marks(fold_to_ascii(arena, text_visible(arena, typed)));
    const char *digits = NULL;

    if (is_scientific(text)) {
        *fault = "is in scientific notation, so a spreadsheet may have dropped its last digits; "
                 "format the column as text and enter the number again";
        return NULL;
    }
    if (!keep_digits(text)) {
        *fault = "must be one phone number: digits, with + before a country's code";
        return NULL;
    }

    if (*text == '+' || text_starts_with(text, "00")) {
        digits = text + (*text == '+' ? 1 : 2);
        country = "";
    } else if ((digits = national_part(text, country)) == NULL) {
        *fault = "may or may not include its country's code; start it with + and the code";
        return NULL;
    }

    const char *number = arena_printf(
        arena, "+%s", trunk_remove(arena, arena_printf(arena, "%s%s", country, digits)));

    *fault = find_fault(number + 1);
    return *fault == NULL ? number : NULL;
}

const char *phone_national(const char *number, const char *country)
{
    return number + 1 + (text_starts_with(number + 1, country) ? strlen(country) : 0);
}

struct list phone_stored_spellings(struct arena *arena, const char *number)
{
    /* A number of these countries has never been stored with a prefix. */
    if (find_plan(number + 1) != NULL)
        return list_of(arena, number);

    const char *digits = trunk_remove(arena, number + 1);
    struct list spellings = list_of(arena, arena_printf(arena, "+%s", digits));

    trunk_add_spellings(&spellings, digits);
    return spellings;
}

const char *phone_country(struct arena *arena, const char *number)
{
    return arena_printf(arena, "+%s", code_of(arena, number + 1));
}

const char *phone_read_prefix(struct arena *arena, const char *typed)
{
    const char *digits = typed + strspn(typed, "+0");
    size_t count = strspn(digits, "0123456789");

    if (count == 0 || count > E164_MAX_DIGITS || digits[count] != '\0')
        return NULL;
    return arena_printf(arena, "+%s", digits);
}
