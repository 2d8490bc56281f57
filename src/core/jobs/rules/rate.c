#include "core/jobs/rules/rate.h"

#include <math.h>

#include "base/clock.h"

#define DEFAULT_BURST_SECONDS 0.1

/* A transaction reads the time before it waits for the queue's lock, and meanwhile another node
 * may move the clock on. */
#define MAX_CLOCK_LAG_US 10000000

struct rate rate_per_second(double starts, int64_t burst)
{
    return (struct rate){
        .interval_us = (int64_t)ceil(US_PER_SECOND / starts),
        .burst = burst > 0 ? burst : max_i64(1, (int64_t)(starts * DEFAULT_BURST_SECONDS)),
        .per_second = starts,
    };
}

struct rate rate_read(struct fields *entry)
{
    double starts = setting_real_or(entry, "rate", 0);
    int64_t burst = setting_int(entry, "burst");

    if (burst > 0)
        fields_require(entry, "rate");
    return starts > 0 ? rate_per_second(starts, burst) : (struct rate){ 0 };
}

static int64_t lead_us(struct rate rate, int64_t clock_us, int64_t now_ms)
{
    int64_t ahead_us = clock_us - now_ms * US_PER_MS;
    int64_t full_us = rate.burst * rate.interval_us;

    /* The clock is this far ahead only if the settings changed or the date was set back. */
    return ahead_us > full_us + MAX_CLOCK_LAG_US ? full_us : max_i64(0, ahead_us);
}

int64_t rate_allowance(struct rate rate, int64_t clock_us, int64_t now_ms)
{
    int64_t room_us = rate.burst * rate.interval_us - lead_us(rate, clock_us, now_ms);

    return max_i64(0, room_us / rate.interval_us);
}

int64_t rate_spend(struct rate rate, int64_t clock_us, int64_t now_ms, int64_t starts)
{
    return now_ms * US_PER_MS + lead_us(rate, clock_us, now_ms) + starts * rate.interval_us;
}

int64_t rate_wait_ms(struct rate rate, int64_t clock_us, int64_t now_ms)
{
    int64_t excess_us = lead_us(rate, clock_us, now_ms) - (rate.burst - 1) * rate.interval_us;

    return max_i64(0, (excess_us + US_PER_MS - 1) / US_PER_MS);
}
