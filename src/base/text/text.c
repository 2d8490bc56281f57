#include "base/text/text.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fnmatch.h>
#include <glib.h>

#define ELLIPSIS "..."
#define MAX_SUGGESTION_SIZE 40
#define MAX_PATTERN_SIZE 100

size_t utf8_decode(struct slice text, uint32_t *character)
{
    if (text.size == 0)
        return 0;

    /* GLib would take a NUL for the end of the text. */
    gunichar point =
        *text.data == '\0' ? 0 : g_utf8_get_char_validated(text.data, (gssize)text.size);

    if (!g_unichar_validate(point))
        return 0;
    *character = point;
    return (size_t)(g_utf8_next_char(text.data) - text.data);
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
    if (text.data == NULL)
        return NULL;

    /* A NUL would cut the text short, so its escape stays as it is. */
    char *decoded = curl_easy_unescape(
        NULL, text_replace(arena, arena_text(arena, text), "%00", "%2500"), 0, NULL);
    const char *copy = arena_strdup(arena, decoded);

    REQUIRE(copy != NULL);
    curl_free(decoded);
    return copy;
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

/* Returns the Levenshtein distance, ignoring case. `b` has at most MAX_SUGGESTION_SIZE bytes. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[MAX_SUGGESTION_SIZE + 1];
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

    if (strlen(typed) > MAX_SUGGESTION_SIZE)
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

bool text_matches_any(const char *patterns, const char *text)
{
    while (*patterns != '\0') {
        char pattern[MAX_PATTERN_SIZE + 1] = "";
        size_t size = strcspn(patterns, " ");

        REQUIRE(size <= MAX_PATTERN_SIZE);
        memcpy(pattern, patterns, size);
        if (fnmatch(pattern, text, 0) == 0)
            return true;
        patterns += size + strspn(patterns + size, " ");
    }
    return false;
}

const char *text_fold(struct arena *arena, const char *text)
{
    char *folded = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    struct buf word = buf_in(arena);

    for (const char *at = folded; at != NULL && *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_unichar_toupper(g_utf8_get_char(at));
        char bytes[sizeof(gunichar)];

        if (g_unichar_isalnum(character))
            buf_add(&word, (struct slice){ bytes, (size_t)g_unichar_to_utf8(character, bytes) });
    }
    g_free(folded);
    return buf_text(&word);
}
