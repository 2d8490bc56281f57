/* fuzz.h - the function that libFuzzer calls with each input. `make fuzz` runs the targets. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "base/buf.h"
#include "base/text/text.h"

/* The input as a field would give it: UTF-8, without NUL. */
static inline const char *fuzz_text(struct arena *arena, const uint8_t *data, size_t size)
{
    return text_excerpt(arena, (struct slice){ (const char *)data, size }, SIZE_MAX);
}

/* Aborts if the input shows a fault. */
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer sets the name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
