/* rate.h - a rate limit that spaces starts evenly (GCRA). Any thread may call it.
 *
 * Its state is one stored time, the "clock". Each start adds one interval to the clock, and a start
 * is allowed while the clock is less than `burst` intervals ahead of now. */
#ifndef CORE_JOBS_RULES_RATE_H
#define CORE_JOBS_RULES_RATE_H

#include "base/json/setting.h"

struct rate {
    int64_t interval_us; /* 0: no limit */
    int64_t burst;
    double per_second; /* as it was set */
};

static inline bool rate_is_limited(struct rate rate)
{
    return rate.interval_us > 0;
}

/* Reads `rate` and `burst` from the settings. */
struct rate rate_read(struct fields *entry);

#define SETTING_RATE SETTING_REAL(0.00001, 1000000, 0) /* from about one a day */
#define SETTING_BURST SETTING_INT(1, 1000000, 0)

/* `burst` may be 0 for the default: what a tenth of a second allows, and at least 1. */
struct rate rate_per_second(double starts, int64_t burst);

/* Returns how many starts are allowed now. */
int64_t rate_allowance(struct rate rate, int64_t clock_us, int64_t now_ms);

/* Returns the clock after `starts` more starts. */
int64_t rate_spend(struct rate rate, int64_t clock_us, int64_t now_ms, int64_t starts);

/* Returns how long it is until the next start is allowed. */
int64_t rate_wait_ms(struct rate rate, int64_t clock_us, int64_t now_ms);

#endif
