/* Each power of two has 32 buckets of equal width. */
#include "base/histogram.h"

#include "base/clock.h"

#define BUCKETS_PER_POWER INT64_C(32)

void histogram_add(struct histogram *histogram, int64_t value)
{
    int64_t halvings = 0;

    value = max_i64(value, 0);
    for (; value >= 2 * BUCKETS_PER_POWER; value /= 2)
        halvings++;
    histogram->buckets[min_i64(halvings * BUCKETS_PER_POWER + value, HISTOGRAM_BUCKETS - 1)]++;
    histogram->count++;
}

static int64_t middle_of(int64_t bucket)
{
    int64_t halvings = max_i64(0, bucket / BUCKETS_PER_POWER - 1);
    int64_t width = INT64_C(1) << halvings;

    return (bucket - halvings * BUCKETS_PER_POWER) * width + width / 2;
}

int64_t histogram_percentile(const struct histogram *histogram, int percent)
{
    int64_t rank = max_i64(1, (histogram->count * percent + 99) / 100);
    int64_t bucket = 0;

    REQUIRE(histogram->count > 0);
    for (; rank > histogram->buckets[bucket]; bucket++)
        rank -= histogram->buckets[bucket];
    return middle_of(bucket);
}
