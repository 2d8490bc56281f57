/* text.h - small rules about text that comes from outside. Any thread. */
#ifndef BASE_TEXT_TEXT_H
#define BASE_TEXT_TEXT_H

#include "base/buf.h"

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether `text` is not NULL, and is the same as `other`. */
static inline bool text_is(const char *text, const char *other)
{
    return text != NULL && strcmp(text, other) == 0;
}

static inline const char *text_or(const char *text, const char *fallback)
{
    return text != NULL ? text : fallback;
}

/* The length of the UTF-8 character at the start of `text`, or 0 if there is no valid one. */
size_t utf8_length(struct slice text);

/* The same, also giving the character if there is one. */
size_t utf8_decode(struct slice text, uint32_t *character);

bool text_is_utf8(struct slice text);

/* A copy that is valid UTF-8 without NUL, with "?" for each other byte, and at most `max_size`
 * bytes long. A text that had to be cut ends in "...". */
const char *text_excerpt(struct arena *arena, struct slice text, size_t max_size);

/* The same, with spaces for control characters, so that it cannot steer a terminal. */
const char *text_printable(struct arena *arena, const char *text, size_t max_size);

/* A copy with its ASCII letters in upper or lower case. */
const char *text_upper(struct arena *arena, const char *text);
const char *text_lower(struct arena *arena, const char *text);

/* A copy with `replacement` in place of each `sought`. An empty `sought` matches nothing. */
const char *text_replace(struct arena *arena, const char *text, const char *sought,
                         const char *replacement);

/* `text` with an HTML entity for each of `escaped`, which are among & < > " and '. */
const char *text_escape_markup(struct arena *arena, const char *text, const char *escaped);

/* A copy without the characters that cannot be seen, such as the marks of direction that a phone
 * adds to what is copied from it. Every kind of space becomes an ASCII one. */
const char *text_visible(struct arena *arena, const char *text);

/* Without the ASCII space around it. */
struct slice text_trim(struct slice text);

/* Decodes each %XX but %00, which would cut the text short. Absent gives NULL. */
const char *text_percent_decode(struct arena *arena, struct slice text);

/* Reads a whole decimal integer, with an optional minus sign and nothing else. */
MUST_USE bool text_to_int(struct slice text, int64_t *value);

/* Whether `text` has 1 to `max_size` bytes, each an ASCII letter, a digit or in `punctuation`. */
bool text_is_name(const char *text, size_t max_size, const char *punctuation);

/* The candidate that `typed` is most likely a slip for, or NULL. NULL candidates are skipped. */
const char *text_closest(const char *typed, const char *const *candidates, size_t count);

/* The names, separated by commas. NULL names are skipped. */
const char *text_join(struct arena *arena, const char *const *names, size_t count);

/* `patterns` are separated by spaces, and a * in one stands for any characters. */
bool text_matches_any(const char *patterns, const char *text);

#endif
