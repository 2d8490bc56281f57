#include "core/blocks/rate_limiter.h"

#include <glib.h>

#define BUCKET_COUNT (THROTTLE_MEMORY / 2)

/* Requests are numbered from 1, and kept in a ring. Those of one bucket form a chain, the latest
 * first. Nothing is ever unlinked: a walk just ends at one that is too old. */
struct passage {
    uint64_t key;
    int64_t at_ms;
    int64_t earlier;
};

struct throttle {
    int64_t most;
    int64_t window_ms;
    int64_t count;
    int64_t latest[BUCKET_COUNT];
    struct passage ring[THROTTLE_MEMORY];
};

/* Its pages take no memory until they are used. */
struct throttle *throttle_new(int64_t most, int64_t window_ms)
{
    struct throttle *throttle = g_new0(struct throttle, 1);

    throttle->most = most;
    throttle->window_ms = window_ms;
    return throttle;
}

void throttle_free(struct throttle *throttle)
{
    g_free(throttle);
}

int64_t throttle_ask(struct throttle *throttle, uint64_t key, int64_t now_ms)
{
    int64_t *latest = &throttle->latest[key % BUCKET_COUNT];
    int64_t forgotten = max_i64(0, throttle->count - THROTTLE_MEMORY);
    int64_t recent = 0;

    for (int64_t number = *latest; number > forgotten;) {
        const struct passage *passage = &throttle->ring[number % THROTTLE_MEMORY];
        int64_t counts_for_ms = passage->at_ms + throttle->window_ms - now_ms;

        if (counts_for_ms <= 0)
            break;
        if (passage->key == key && ++recent == throttle->most)
            return counts_for_ms;
        number = passage->earlier;
    }

    throttle->count++;
    throttle->ring[throttle->count % THROTTLE_MEMORY] = (struct passage){ key, now_ms, *latest };
    *latest = throttle->count;
    return 0;
}
