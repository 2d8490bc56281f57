/* support.h - what the unit tests share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"

/* Lives for one test. */
extern struct arena *scratch;

int test_begin(void **state);
int test_end(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN(name) cmocka_unit_test_setup_teardown(name, test_begin, test_end)

/* From 0 to `count` - 1. Every test starts from the same seed, so a failure repeats. */
int64_t random_below(int64_t count);

/* A path in a folder that is removed when the test ends. */
const char *temporary_path(const char *name);

#define assert_contains(text, part)                      \
    do {                                                 \
        if (strstr(text, part) == NULL)                  \
            fail_msg("\"%s\" lacks \"%s\"", text, part); \
    } while (0)

#endif
