/* buf.h - a growing buffer of bytes, in an arena. One thread at a time. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include <stdarg.h>

#include "base/arena.h"

struct buf {
    struct arena *arena;
    char *data;
    size_t size;
    size_t capacity;
};

static inline struct buf buf_in(struct arena *arena)
{
    return (struct buf){ .arena = arena };
}

/* Makes room for `extra` more bytes, so that adding them moves nothing. Returns where they go. */
char *buf_reserve(struct buf *buf, size_t extra) __attribute__((returns_nonnull));

static inline void buf_add(struct buf *buf, struct slice bytes)
{
    if (bytes.size == 0)
        return;

    bool fits = buf->data != NULL && buf->size + bytes.size < buf->capacity;

    memcpy(fits ? buf->data + buf->size : buf_reserve(buf, bytes.size), bytes.data, bytes.size);
    buf->size += bytes.size;
}

static inline void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, (struct slice){ &c, 1 });
}

static inline void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, slice_of(text));
}

void buf_add_int(struct buf *buf, int64_t value);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
void buf_vprintf(struct buf *buf, const char *format, va_list args);

/* These return the contents, NUL-terminated and never NULL. They last until the next addition. */
const char *buf_text(struct buf *buf);
struct slice buf_slice(struct buf *buf);

const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

#endif
