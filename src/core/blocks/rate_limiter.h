/* rate_limiter.h - at most so many requests with one key in any window of time, in bounded memory.
 * One thread at a time.
 *
 * It remembers the latest RATE_LIMITER_MEMORY requests that it let through. If more than that come
 * within one window, the oldest are forgotten early, so it errs towards letting people in. */
#ifndef BLOCKS_RATE_LIMITER_H
#define BLOCKS_RATE_LIMITER_H

#include "base/base.h"

#define RATE_LIMITER_MEMORY (INT64_C(1) << 18)

struct rate_limiter;

struct rate_limiter *rate_limiter_new(int64_t most, int64_t window_ms);
void rate_limiter_free(struct rate_limiter *rate_limiter);

/* 0 if the request may pass, and then it counts. Otherwise how long until one may. `key` is a good
 * hash, and `now_ms` never falls. */
int64_t rate_limiter_ask(struct rate_limiter *rate_limiter, uint64_t key, int64_t now_ms);

#endif
