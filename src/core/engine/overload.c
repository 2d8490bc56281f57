#include "core/engine/internal.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/os/log.h"

#define LOAD_CACHE_MS SECOND_MS
#define LOG_EVERY_MS (10 * SECOND_MS)

/* Work of each urgency is refused at this multiple of the delay or the load in the settings. */
static const int multiples[URGENCY_COUNT] = {
    [URGENCY_BULK] = 1,
    [URGENCY_NORMAL] = 2,
    [URGENCY_HIGH] = 4,
};

const char *const urgency_names[URGENCY_COUNT] = {
    [URGENCY_BULK] = "bulk",
    [URGENCY_NORMAL] = "normal",
    [URGENCY_HIGH] = "urgent",
    [URGENCY_VITAL] = "vital",
};

/* Returns true once in each interval. */
static bool is_time(atomic_int_fast64_t *last_ms, int64_t interval_ms)
{
    int64_t now_ms = clock_steady_ms();

    if (*last_ms != 0 && now_ms < *last_ms + interval_ms)
        return false;
    *last_ms = now_ms;
    return true;
}

static double load_average(struct overload *overload)
{
    double load;

    if (is_time(&overload->load_read_at_ms, LOAD_CACHE_MS) && getloadavg(&load, 1) == 1)
        overload->load = load;
    return overload->load;
}

enum rc overload_check(struct overload *overload, enum urgency urgency, int64_t waited_ms,
                       struct err *err)
{
    const struct overload_settings *settings = &overload->settings;
    const char *name = urgency_names[urgency];

    if (urgency == URGENCY_VITAL)
        return RC_OK;

    if (waited_ms > multiples[urgency] * settings->delay_ms) {
        err_coded(err, RC_UNAVAILABLE, "overloaded",
                  "the server is overloaded: work has been waiting for %" PRId64
                  " ms, so %s requests are refused for now",
                  waited_ms, name);
    } else if (settings->load > 0 && load_average(overload) > multiples[urgency] * settings->load) {
        err_coded(err, RC_UNAVAILABLE, "overloaded",
                  "the load average is %.1f, so %s requests are refused for now",
                  (double)overload->load, name);
    } else {
        return RC_OK;
    }

    overload->shed[urgency]++;
    if (is_time(&overload->logged_at_ms, LOG_EVERY_MS))
        log_line(LOG_WARN, "overloaded: %s", err->detail);
    return err->rc;
}
