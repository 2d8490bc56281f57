/* format_tokens.h - splits a number format into its parts. Private to sheet/; pure; any thread. */
#ifndef BASE_SHEET_FORMAT_TOKENS_H
#define BASE_SHEET_FORMAT_TOKENS_H

#include "base/buf.h"
#include "base/list.h"

enum token_kind {
    TOKEN_LITERAL,
    TOKEN_DIGIT, /* 0, # or ? */
    TOKEN_POINT,
    TOKEN_COMMA,
    TOKEN_PERCENT,
    TOKEN_GENERAL,
    TOKEN_EXPONENT,
    TOKEN_DATE,     /* a run of one letter, such as yyyy */
    TOKEN_ELAPSED,  /* such as [h], without its brackets */
    TOKEN_HALF_DAY, /* AM/PM or 上午/下午 */
    TOKEN_KIND_COUNT,
};

struct format_token {
    enum token_kind kind;
    struct slice text;
};

/* A format has up to four sections, for numbers above, below and at zero, and for text. */
struct format_section {
    struct list tokens;
    size_t count_of[TOKEN_KIND_COUNT];
    const char *condition; /* such as "<=999]", or NULL */
};

/* Returns a list of at least one format_section. */
struct list format_sections(struct arena *arena, const char *format);

/* date_format.c appends a date. `days` is from 30 December 1899, and is not negative. */
void date_format(struct buf *out, const struct format_section *section, double days);

#endif
