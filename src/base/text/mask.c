#include "base/text/mask.h"

#include <ctype.h>
#include <glib.h>
#include <stdio.h>

#include "base/text/text.h"

#define DIGITS "0123456789"

#define MIN_DIGITS 7
#define MAX_DIGITS 15
#define SHOWN_DIGITS 4
#define HIDDEN_DIGITS 4

/* A group of this many digits is a complete phone number. */
#define WHOLE_NUMBER_DIGITS 11

/* With more digits, the groups are probably those of several numbers. */
#define MAX_GROUPED_DIGITS 13
#define MAX_GAP 3 /* as in " - " */

#define DATE_SIZE (sizeof "2026-03-01" - 1)
#define MAX_IP_SIZE (sizeof "255.255.255.255" - 1)

/* Returns the ASCII equivalent, so that the digits and punctuation of any script are found. */
static char to_ascii(uint32_t character)
{
    gunichar plain[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];

    if (g_unichar_isdigit(character))
        return (char)('0' + g_unichar_digit_value(character));
    if (g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION)
        return '-';
    if (g_unichar_fully_decompose(character, TRUE, plain, COUNT_OF(plain)) == 1 && plain[0] < 0x80)
        return (char)plain[0];
    return '?';
}

static size_t next_character(const char *text, uint32_t *character)
{
    *character = '?';
    return max_size(1, utf8_decode((struct slice){ text, strnlen(text, 4) }, character));
}

static bool is_date(const char *at)
{
    return (text_starts_with(at, "19") || text_starts_with(at, "20")) && strspn(at, DIGITS) == 4 &&
           strspn(at + 4, "-/.") == 1 && strspn(at + 5, DIGITS) == 2 && at[7] == at[4] &&
           strspn(at + 8, DIGITS) == 2;
}

/* Returns the size of the date or the IP address that starts here, or 0. */
static size_t date_or_ip_size(const char *at)
{
    char dotted[MAX_IP_SIZE + 1];

    if (is_date(at))
        return DATE_SIZE;
    snprintf(dotted, sizeof dotted, "%.*s", (int)min_size(strspn(at, DIGITS "."), MAX_IP_SIZE), at);
    return g_hostname_is_ip_address(dotted) ? strlen(dotted) : 0;
}

/* People write numbers in groups: 138 0013 8000, (415) 555-0123. Returns the end of the last. */
static char *end_of_groups(char *start, size_t *digits)
{
    char *end = start + strspn(start, DIGITS);

    *digits = (size_t)(end - start);
    if (*digits >= WHOLE_NUMBER_DIGITS)
        return end;

    while (true) {
        size_t gap = strspn(end, " -./()");
        size_t group = strspn(end + gap, DIGITS);

        if (gap > MAX_GAP || group == 0 || group >= WHOLE_NUMBER_DIGITS || is_date(end + gap))
            return end;
        *digits += group;
        end += gap + group;
    }
}

/* Masks the number that starts here if it may be a phone number, and returns its end. */
static char *mask_number(char *start, size_t min_digits)
{
    size_t digits;
    char *end = end_of_groups(start, &digits);
    bool is_grouped = (size_t)(end - start) > digits;

    if (digits < min_digits || (!is_grouped && digits > MAX_DIGITS))
        return end;

    size_t shown = min_size(SHOWN_DIGITS, digits - HIDDEN_DIGITS);
    size_t hidden = is_grouped && digits > MAX_GROUPED_DIGITS ? digits - shown : HIDDEN_DIGITS;
    size_t seen = 0;

    for (char *at = end; seen < shown + hidden; at--) {
        if (isdigit((unsigned char)at[-1]) && seen++ >= shown)
            at[-1] = '*';
    }
    return end;
}

const char *mask_long_numbers(struct arena *arena, const char *text, size_t min_digits)
{
    struct buf simple = buf_in(arena); /* has one byte for each character of the text */
    struct buf out = buf_in(arena);
    uint32_t character;

    if (text == NULL)
        return NULL;
    for (const char *at = text; *at != '\0'; buf_add_char(&simple, to_ascii(character)))
        at += next_character(at, &character);

    char *masked = (char *)buf_text(&simple);

    for (char *at = masked; *at != '\0';) {
        size_t skipped = isdigit((unsigned char)*at) ? date_or_ip_size(at) : 1;

        at = skipped > 0 ? at + skipped : mask_number(at, min_digits);
    }

    for (const char *at = text; *at != '\0'; masked++) {
        size_t size = next_character(at, &character);

        buf_add(&out, g_unichar_isdigit(character) ? (struct slice){ masked, 1 }
                                                   : (struct slice){ at, size });
        at += size;
    }
    return buf_text(&out);
}

const char *mask_phones(struct arena *arena, const char *text)
{
    return mask_long_numbers(arena, text, MIN_DIGITS);
}

static bool is_in_address(char c)
{
    return isalnum((unsigned char)c) || strchr(".+-_", c) != NULL;
}

const char *mask_contacts(struct arena *arena, const char *text)
{
    char *copy = (char *)mask_phones(arena, text);

    for (char *sign = copy; sign != NULL && (sign = strchr(sign, '@')) != NULL; sign++) {
        for (char *at = sign; at - copy > 1 && is_in_address(at[-1]) && is_in_address(at[-2]); at--)
            at[-1] = '*';
    }
    return copy;
}
