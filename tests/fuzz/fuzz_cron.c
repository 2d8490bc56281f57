/* An expression that is accepted names a time, which is a whole minute in the future. */
#include "fuzz.h"

#include "base/clock.h"
#include "features/schedules/cron.h"

#define SOME_DATE_MS INT64_C(1800000000123)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct cron cron;

    if (cron_parse(arena, fuzz_text(arena, data, size), &cron) == NULL) {
        int64_t next_ms = cron_next(&cron, "UTC", SOME_DATE_MS);

        REQUIRE(next_ms > SOME_DATE_MS && next_ms % MINUTE_MS == 0);
    }
    arena_free(arena);
    return 0;
}
