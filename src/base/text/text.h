/* text.h - checks, cleans and converts text that comes from outside. Any thread. */
#ifndef BASE_TEXT_TEXT_H
#define BASE_TEXT_TEXT_H

#include "base/buf.h"

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns true if `text` equals `other`. Only `text` may be NULL. */
static inline bool text_is(const char *text, const char *other)
{
    return text != NULL && strcmp(text, other) == 0;
}

static inline const char *text_or(const char *text, const char *fallback)
{
    return text != NULL ? text : fallback;
}

/* These return the length of the first UTF-8 character of `text`, or 0 if it is not valid. */
size_t utf8_length(struct slice text);
size_t utf8_decode(struct slice text, uint32_t *character);

bool text_is_utf8(struct slice text);

/* Returns a copy of at most `max_size` bytes, with "?" for NUL and for each byte that is not UTF-8.
 * A copy that had to be shortened ends in "...". */
const char *text_excerpt(struct arena *arena, struct slice text, size_t max_size);

/* It is like text_excerpt, but control characters become spaces, so it is safe on a terminal. */
const char *text_printable(struct arena *arena, const char *text, size_t max_size);

/* These return a copy with its ASCII letters in upper or lower case. */
const char *text_upper(struct arena *arena, const char *text);
const char *text_lower(struct arena *arena, const char *text);

/* Returns a copy with `replacement` for each `sought`. An empty `sought` matches nothing. */
const char *text_replace(struct arena *arena, const char *text, const char *sought,
                         const char *replacement);

/* Replaces each character in `escaped` with its HTML entity. They must be among & < > " and '. */
const char *text_escape_markup(struct arena *arena, const char *text, const char *escaped);

/* Returns a copy without invisible characters, such as the direction marks that a phone adds to
 * copied text. Every kind of space becomes an ASCII space. */
const char *text_visible(struct arena *arena, const char *text);

/* Returns only the letters and digits of a UTF-8 text, in upper case and at their usual width. So
 * " ｔｄ " and "TD。" give the same result. */
const char *text_fold(struct arena *arena, const char *text);

/* Returns `text` without the ASCII white space around it. */
struct slice text_trim(struct slice text);

/* Decodes each %XX except %00, which would end the string early. An absent text gives NULL. */
const char *text_percent_decode(struct arena *arena, struct slice text);

/* Reads a decimal integer. The text may have a minus sign, and nothing else but digits. */
MUST_USE bool text_to_int(struct slice text, int64_t *value);

/* A name has 1 to `max_size` bytes. Each is an ASCII letter, a digit or in `punctuation`. */
bool text_is_name(const char *text, size_t max_size, const char *punctuation);

/* Returns the candidate that `typed` probably misspells, or NULL. NULL candidates are skipped. */
const char *text_closest(const char *typed, const char *const *candidates, size_t count);

/* Joins the names with commas. NULL names are skipped. */
const char *text_join(struct arena *arena, const char *const *names, size_t count);

/* `patterns` are separated by spaces, and a * in one stands for any characters. */
bool text_matches_any(const char *patterns, const char *text);

#endif
