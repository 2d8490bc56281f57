#include "base/text/text.h"

#include <ctype.h>
#include <glib.h>
#include <stdlib.h>

#define ELLIPSIS "..."
#define LONGEST_SUGGESTION 40

size_t utf8_decode(struct slice text, uint32_t *character)
{
    static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text.data;

    if (text.size == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *character = bytes[0];
        return 1;
    }

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t point = bytes[0] & (0x7fU >> length);

    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || text.size < length)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }

    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;

    if (point < smallest[length] || point > 0x10ffff || is_surrogate)
        return 0;
    *character = point;
    return length;
}

size_t utf8_length(struct slice text)
{
    uint32_t ignored;

    return utf8_decode(text, &ignored);
}

bool text_is_utf8(struct slice text)
{
    for (size_t at = 0, length = 0; at < text.size; at += length) {
        length = utf8_length((struct slice){ text.data + at, text.size - at });
        if (length == 0)
            return false;
    }
    return true;
}

const char *text_excerpt(struct arena *arena, struct slice text, size_t max_size)
{
    struct buf out = buf_in(arena);
    bool is_cut = text.size > max_size;
    size_t room = is_cut ? max_size - strlen(ELLIPSIS) : text.size;

    while (out.size < room) {
        struct slice rest = { text.data + out.size, text.size - out.size };
        size_t length = rest.data[0] == '\0' ? 0 : utf8_length(rest);

        if (out.size + length > room)
            break;
        buf_add(&out, length == 0 ? slice_of("?") : (struct slice){ rest.data, length });
    }
    if (is_cut)
        buf_add_text(&out, ELLIPSIS);
    return buf_text(&out);
}

const char *text_printable(struct arena *arena, const char *text, size_t max_size)
{
    char *copy = (char *)text_excerpt(arena, slice_of(text), max_size);

    for (char *at = copy; *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    }
    return copy;
}

const char *text_upper(struct arena *arena, const char *text)
{
    char *upper = (char *)arena_strdup(arena, text);

    for (char *at = upper; *at != '\0'; at++)
        *at = (char)toupper((unsigned char)*at);
    return upper;
}

const char *text_lower(struct arena *arena, const char *text)
{
    char *copy = (char *)arena_strdup(arena, text);

    for (char *at = copy; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

const char *text_replace(struct arena *arena, const char *text, const char *sought,
                         const char *replacement)
{
    struct buf out = buf_in(arena);
    const char *found;

    while (*sought != '\0' && (found = strstr(text, sought)) != NULL) {
        buf_add(&out, slice_between(text, found));
        buf_add_text(&out, replacement);
        text = found + strlen(sought);
    }
    buf_add_text(&out, text);
    return buf_text(&out);
}

const char *text_escape_markup(struct arena *arena, const char *text, const char *escaped)
{
    static const char *const entities[] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
    };
    struct buf out = buf_in(arena);

    for (const char *found; (found = strpbrk(text, escaped)) != NULL; text = found + 1) {
        buf_add(&out, slice_between(text, found));
        buf_add_text(&out, entities[(unsigned char)*found]);
    }
    if (out.size == 0)
        return text;
    buf_add_text(&out, text);
    return buf_text(&out);
}

static bool is_invisible(uint32_t character)
{
    bool is_variation_selector = character >= 0xfe00 && character <= 0xfe0f;
    bool is_filler = character == 0x34f || character == 0x3164 || character == 0xffa0;

    return g_unichar_type(character) == G_UNICODE_FORMAT || is_variation_selector || is_filler;
}

const char *text_visible(struct arena *arena, const char *text)
{
    struct buf out = buf_in(arena);

    for (struct slice rest = slice_of(text); rest.size > 0;) {
        uint32_t character = '?';
        size_t length = utf8_decode(rest, &character);
        struct slice bytes = { rest.data, length == 0 ? 1 : length };

        if (g_unichar_isspace(character))
            buf_add_char(&out, ' ');
        else if (!is_invisible(character))
            buf_add(&out, bytes);
        rest = slice_between(rest.data + bytes.size, rest.data + rest.size);
    }
    return buf_text(&out);
}

struct slice text_trim(struct slice text)
{
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (struct slice){ text.data + 1, text.size - 1 };
    return text;
}

const char *text_percent_decode(struct arena *arena, struct slice text)
{
    char *decoded = (char *)arena_text(arena, text);
    char *out = decoded;

    if (decoded == NULL)
        return NULL;

    for (const char *at = decoded; *at != '\0'; at++) {
        bool is_escape =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        long byte = is_escape ? strtol((char[]){ at[1], at[2], '\0' }, NULL, 16) : 0;

        *out++ = (char)(byte == 0 ? *at : byte);
        at += byte == 0 ? 0 : 2;
    }
    *out = '\0';
    return decoded;
}

bool text_to_int(struct slice text, int64_t *value)
{
    bool is_negative = text.size > 0 && text.data[0] == '-';
    size_t start = is_negative ? 1 : 0;
    int64_t total = 0;

    if (text.size == start)
        return false;
    for (size_t i = start; i < text.size; i++) {
        int digit = text.data[i] - '0';

        if (digit < 0 || digit > 9 || total > (INT64_MAX - digit) / 10)
            return false;
        total = total * 10 + digit;
    }
    *value = is_negative ? -total : total;
    return true;
}

bool text_is_name(const char *text, size_t max_size, const char *punctuation)
{
    size_t size = strlen(text);

    for (size_t i = 0; i < size; i++) {
        if (!isalnum((unsigned char)text[i]) && strchr(punctuation, text[i]) == NULL)
            return false;
    }
    return size > 0 && size <= max_size;
}

/* Levenshtein's distance, ignoring case. `b` has at most LONGEST_SUGGESTION bytes. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_SUGGESTION + 1];
    size_t b_size = strlen(b);

    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;

    for (; *a != '\0'; a++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= b_size; j++) {
            bool same = tolower((unsigned char)*a) == tolower((unsigned char)b[j - 1]);
            size_t replaced = diagonal + (same ? 0 : 1);

            diagonal = row[j];
            row[j] = min_size(replaced, min_size(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_size];
}

const char *text_closest(const char *typed, const char *const *candidates, size_t count)
{
    const char *best = NULL;
    size_t best_distance = strlen(typed) <= 3 ? 2 : 3;

    if (strlen(typed) > LONGEST_SUGGESTION)
        return NULL;

    for (size_t i = 0; i < count; i++) {
        size_t distance = candidates[i] == NULL ? SIZE_MAX : edit_distance(candidates[i], typed);

        if (distance < best_distance) {
            best = candidates[i];
            best_distance = distance;
        }
    }
    return best;
}

const char *text_join(struct arena *arena, const char *const *names, size_t count)
{
    struct buf out = buf_in(arena);

    for (size_t i = 0; i < count; i++) {
        if (names[i] != NULL)
            buf_printf(&out, "%s%s", out.size == 0 ? "" : ", ", names[i]);
    }
    return buf_text(&out);
}
