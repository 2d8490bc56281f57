/* base.h - the few types and macros that every module uses. Any thread. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Checks an invariant, in release builds too: a server that has lost track of its own state must
 * not go on writing. Never use it on input. */
#define REQUIRE(condition) ((condition) ? (void)0 : base_abort(__FILE__, __LINE__, #condition))

_Noreturn void base_abort(const char *file, int line, const char *condition);

/* A slice borrows bytes, with no NUL after them. If `data` is NULL it is "absent", not empty. */
struct slice {
    const char *data;
    size_t size;
};

#define NO_SLICE ((struct slice){ NULL, 0 })

static inline struct slice slice_of(const char *text)
{
    return (struct slice){ text, text == NULL ? 0 : strlen(text) };
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){ start, (size_t)(end - start) };
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(struct slice slice, const char *text)
{
    return slice_equal(slice, slice_of(text));
}

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

#endif
