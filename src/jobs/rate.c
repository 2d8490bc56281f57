#include "jobs/rate.h"

#include <math.h>

#define US_PER_MS 1000
#define US_PER_SECOND 1e6
#define DEFAULT_BURST_SECONDS 0.1

struct rate rate_per_second(double starts, int64_t burst)
{
    return (struct rate){
        .interval_us = (int64_t)ceil(US_PER_SECOND / starts),
        .burst = burst > 0 ? burst : max_i64(1, (int64_t)(starts * DEFAULT_BURST_SECONDS)),
    };
}

static int64_t debt_us(struct rate rate, int64_t clock_us, int64_t now_ms)
{
    return max_i64(0, min_i64(clock_us - now_ms * US_PER_MS, rate.burst * rate.interval_us));
}

int64_t rate_allowance(struct rate rate, int64_t clock_us, int64_t now_ms)
{
    return (rate.burst * rate.interval_us - debt_us(rate, clock_us, now_ms)) / rate.interval_us;
}

/* It also pulls back a clock that is further ahead than a burst can put it, as after the settings
 * changed or the time was set back. */
int64_t rate_spend(struct rate rate, int64_t clock_us, int64_t now_ms, int64_t starts)
{
    return now_ms * US_PER_MS + debt_us(rate, clock_us, now_ms) + starts * rate.interval_us;
}

int64_t rate_wait_ms(struct rate rate, int64_t clock_us, int64_t now_ms)
{
    int64_t excess_us = debt_us(rate, clock_us, now_ms) - (rate.burst - 1) * rate.interval_us;

    return max_i64(0, (excess_us + US_PER_MS - 1) / US_PER_MS);
}
