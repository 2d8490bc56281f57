/* rate_limiter.h - limits the requests with one key in any window of time, in bounded memory. One
 * thread at a time.
 *
 * It remembers the latest RATE_LIMITER_MEMORY requests that it has allowed. If more than that come
 * within one window, the oldest are forgotten early, so it may allow too many but never too few. */
#ifndef CORE_BLOCKS_RATE_LIMITER_H
#define CORE_BLOCKS_RATE_LIMITER_H

#include "base/base.h"

#define RATE_LIMITER_MEMORY (INT64_C(1) << 18)

struct rate_limiter;

struct rate_limiter *rate_limiter_new(int64_t limit, int64_t window_ms);
void rate_limiter_free(struct rate_limiter *limiter);

/* Returns 0, and counts the request, if it may pass. Otherwise it returns the time until one may.
 * `key` must be a good hash, and `now_ms` must never fall. */
int64_t rate_limiter_acquire(struct rate_limiter *limiter, uint64_t key, int64_t now_ms);

#endif
