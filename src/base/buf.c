#include "base/buf.h"

#include <stdio.h>

#define MIN_CAPACITY 128
#define INT64_DIGITS 20

char *buf_reserve(struct buf *buf, size_t extra)
{
    size_t needed = buf->size + extra + 1; /* with room for the NUL */

    if (buf->data != NULL && needed <= buf->capacity)
        return buf->data + buf->size;

    size_t capacity = max_size(needed, max_size(MIN_CAPACITY, buf->capacity * 2));
    char *data = arena_alloc(buf->arena, capacity);

    if (buf->data != NULL)
        memcpy(data, buf->data, buf->size);
    buf->data = data;
    buf->capacity = capacity;
    return data + buf->size;
}

/* Every reply has ids in it, and printf takes ten times as long as this loop. */
void buf_add_int(struct buf *buf, int64_t value)
{
    char digits[INT64_DIGITS];
    char *end = digits + sizeof digits;
    char *start = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;

    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);

    if (value < 0)
        buf_add_char(buf, '-');
    buf_add(buf, slice_between(start, end));
}

/* Most texts fit in the room that a buffer has anyway, and are then formatted only once. */
void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    char *end = buf_reserve(buf, 0);
    size_t room = buf->capacity - buf->size;
    va_list first_try;

    va_copy(first_try, args);
    int size = vsnprintf(end, room, format, first_try);
    va_end(first_try);

    REQUIRE(size >= 0);
    if ((size_t)size >= room)
        vsnprintf(buf_reserve(buf, (size_t)size), (size_t)size + 1, format, args);
    buf->size += (size_t)size;
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

const char *buf_text(struct buf *buf)
{
    if (buf->data == NULL)
        return "";
    buf->data[buf->size] = '\0';
    return buf->data;
}

struct slice buf_slice(struct buf *buf)
{
    return (struct slice){ buf_text(buf), buf->size };
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buf buf = buf_in(arena);
    va_list args;

    va_start(args, format);
    buf_vprintf(&buf, format, args);
    va_end(args);
    return buf_text(&buf);
}
