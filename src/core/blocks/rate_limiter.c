#include "core/blocks/rate_limiter.h"

#include <glib.h>

#define BUCKET_COUNT (RATE_LIMITER_MEMORY / 2)

/* Requests are numbered from 1, and kept in a ring. Those of one bucket form a chain, the latest
 * first. Nothing is ever unlinked: a walk just ends at one that is too old. */
struct passage {
    uint64_t key;
    int64_t at_ms;
    int64_t earlier;
};

struct rate_limiter {
    int64_t most;
    int64_t window_ms;
    int64_t count;
    int64_t latest[BUCKET_COUNT];
    struct passage ring[RATE_LIMITER_MEMORY];
};

/* Its pages take no memory until they are used. */
struct rate_limiter *rate_limiter_new(int64_t most, int64_t window_ms)
{
    struct rate_limiter *rate_limiter = g_new0(struct rate_limiter, 1);

    rate_limiter->most = most;
    rate_limiter->window_ms = window_ms;
    return rate_limiter;
}

void rate_limiter_free(struct rate_limiter *rate_limiter)
{
    g_free(rate_limiter);
}

int64_t rate_limiter_ask(struct rate_limiter *rate_limiter, uint64_t key, int64_t now_ms)
{
    int64_t *latest = &rate_limiter->latest[key % BUCKET_COUNT];
    int64_t forgotten = max_i64(0, rate_limiter->count - RATE_LIMITER_MEMORY);
    int64_t recent = 0;

    for (int64_t number = *latest; number > forgotten;) {
        const struct passage *passage = &rate_limiter->ring[number % RATE_LIMITER_MEMORY];
        int64_t counts_for_ms = passage->at_ms + rate_limiter->window_ms - now_ms;

        if (counts_for_ms <= 0)
            break;
        if (passage->key == key && ++recent == rate_limiter->most)
            return counts_for_ms;
        number = passage->earlier;
    }

    rate_limiter->count++;
    rate_limiter->ring[rate_limiter->count % RATE_LIMITER_MEMORY] =
        (struct passage){ key, now_ms, *latest };
    *latest = rate_limiter->count;
    return 0;
}
