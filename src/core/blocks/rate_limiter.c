#include "core/blocks/rate_limiter.h"

#include <glib.h>

#define BUCKET_COUNT (RATE_LIMITER_MEMORY / 2)

/* Requests are numbered from 1, and kept in a ring buffer. Those of one bucket form a chain, the
 * latest first. Nothing is ever unlinked: a walk just ends at an entry that is too old. */
struct entry {
    uint64_t key;
    int64_t at_ms;
    int64_t earlier;
};

struct rate_limiter {
    int64_t limit;
    int64_t window_ms;
    int64_t count;
    int64_t latest[BUCKET_COUNT];
    struct entry entries[RATE_LIMITER_MEMORY];
};

/* The pages of the struct take no memory until they are used. */
struct rate_limiter *rate_limiter_new(int64_t limit, int64_t window_ms)
{
    struct rate_limiter *limiter = g_new0(struct rate_limiter, 1);

    limiter->limit = limit;
    limiter->window_ms = window_ms;
    return limiter;
}

void rate_limiter_free(struct rate_limiter *limiter)
{
    g_free(limiter);
}

int64_t rate_limiter_acquire(struct rate_limiter *limiter, uint64_t key, int64_t now_ms)
{
    int64_t *latest = &limiter->latest[key % BUCKET_COUNT];
    int64_t forgotten = max_i64(0, limiter->count - RATE_LIMITER_MEMORY);
    int64_t recent = 0;

    for (int64_t number = *latest; number > forgotten;) {
        const struct entry *entry = &limiter->entries[number % RATE_LIMITER_MEMORY];
        int64_t counts_for_ms = entry->at_ms + limiter->window_ms - now_ms;

        if (counts_for_ms <= 0)
            break;
        if (entry->key == key && ++recent == limiter->limit)
            return counts_for_ms;
        number = entry->earlier;
    }

    limiter->count++;
    limiter->entries[limiter->count % RATE_LIMITER_MEMORY] = (struct entry){ key, now_ms, *latest };
    *latest = limiter->count;
    return 0;
}
