/* histogram.h - estimates percentiles of any number of values in a fixed size. One thread at a
 * time. It starts as zeros. A result is exact up to 63, and otherwise within 2%. */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include <stdint.h>

#define HISTOGRAM_BUCKETS 1152 /* enough for values up to 2 to the 40th */

struct histogram {
    int64_t count;
    uint32_t buckets[HISTOGRAM_BUCKETS];
};

/* A value out of range counts as the nearest one in range. */
void histogram_add(struct histogram *histogram, int64_t value);

/* Returns the lowest value that `percent` of the values do not exceed. There must be a value. */
int64_t histogram_percentile(const struct histogram *histogram, int percent);

#endif
