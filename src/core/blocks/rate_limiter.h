/* rate_limiter.h - at most so many requests with one key in any window of time, in bounded memory.
 * One thread at a time.
 *
 * It remembers the latest THROTTLE_MEMORY requests that it let through. If more than that come
 * within one window, the oldest are forgotten early, so it errs towards letting people in. */
#ifndef BLOCKS_RATE_LIMITER_H
#define BLOCKS_RATE_LIMITER_H

#include "base/base.h"

#define THROTTLE_MEMORY (INT64_C(1) << 18)

struct throttle;

struct throttle *throttle_new(int64_t most, int64_t window_ms);
void throttle_free(struct throttle *throttle);

/* 0 if the request may pass, and then it counts. Otherwise how long until one may. `key` is a good
 * hash, and `now_ms` never falls. */
int64_t throttle_ask(struct throttle *throttle, uint64_t key, int64_t now_ms);

#endif
