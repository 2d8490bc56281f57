/* cast.h - casts from `void *`, which are checked in test builds. Any thread. */
#ifndef BASE_CAST_H
#define BASE_CAST_H

#include "base/base.h"

/* `actual` is the name of the type that was stored with the pointer. */
static inline void *cast_checked(const void *pointer, const char *actual, const char *expected)
{
    REQUIRE(actual != NULL && strcmp(actual, expected) == 0);
    return (void *)pointer;
}

#ifdef BIDA_CHECK_CASTS
#define CAST(tag, pointer, actual) ((struct tag *)cast_checked((pointer), (actual), #tag))
#else
#define CAST(tag, pointer, actual) ((struct tag *)(pointer))
#endif

/* Casts to the struct of a feature, whose first member is the name of its type. */
#define AS_FEATURE(tag, pointer) CAST(tag, pointer, *(const char *const *)(pointer))

#endif
