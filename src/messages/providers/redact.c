#include "messages/providers/redact.h"

#include "base/buf.h"
#include "base/text/text.h"

#define QUOTED_BYTES 8
#define CODE_BYTES 4
#define MIN_SECRET_SIZE 3 /* A shorter string would match almost any sentence. */

/* A code has digits and capitals, as in 4829 or A7K2. */
static bool starts_like_a_code(const char *text)
{
    return strspn(text, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") >= CODE_BYTES;
}

static void mark_quotes(const char *error, const char *text, bool *is_quoted)
{
    size_t error_size = strlen(error);
    size_t text_size = strlen(text);

    if (text_size < MIN_SECRET_SIZE)
        return;

    for (size_t at = 0; at < error_size; at++) {
        size_t size =
            min_size(starts_like_a_code(error + at) ? CODE_BYTES : QUOTED_BYTES, text_size);

        if (at + size <= error_size && memmem(text, text_size, error + at, size) != NULL)
            memset(is_quoted + at, true, size);
    }
}

const char *redact(struct arena *arena, const char *error, const struct list *private)
{
    struct slice whole = slice_of(error);
    bool *is_quoted = arena_zalloc(arena, whole.size + 1);
    struct buf out = buf_in(arena);
    bool was_hidden = false;

    LIST_EACH (const char, text, private)
        mark_quotes(error, text, is_quoted);

    /* This goes by characters, so that none is cut in half. */
    for (size_t at = 0; at < whole.size;) {
        size_t length = utf8_length((struct slice){ error + at, whole.size - at });
        struct slice character = { error + at, length == 0 ? 1 : length };
        bool is_hidden = memchr(is_quoted + at, true, character.size) != NULL;

        if (!is_hidden)
            buf_add(&out, character);
        else if (!was_hidden)
            buf_add_text(&out, REDACTED);
        was_hidden = is_hidden;
        at += character.size;
    }
    return buf_text(&out);
}

const char *redact_numbers(struct arena *arena, const char *error)
{
    struct buf out = buf_in(arena);

    while (*error != '\0') {
        size_t digits = strspn(error, "0123456789");
        struct slice run = { error, max_size(digits, 1) };

        buf_add(&out, digits >= CODE_BYTES ? slice_of(REDACTED) : run);
        error += run.size;
    }
    return buf_text(&out);
}
