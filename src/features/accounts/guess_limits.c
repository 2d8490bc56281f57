/* One address cannot use up an account's tries, so it cannot keep the owner out. Many addresses
 * can, and so can one behind a proxy, but only while they go on. A browser that has signed in
 * before has tries of its own even then. */
#include <glib.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/hash.h"
#include "core/blocks/rate_limiter.h"
#include "features/accounts/accounts.h"

#define RESET_SLOTS 16384

/* A try is checked from the narrowest limit to the widest, and a refused one goes no further. */
enum guess_limit {
    BY_ACCOUNT_AND_SOURCE,
    BY_ADDRESS,
    BY_ACCOUNT,
    IN_ALL,
    GUESS_LIMIT_COUNT,
};

static const struct {
    int64_t tries;
    int64_t window_ms;
} allowances[GUESS_LIMIT_COUNT] = {
    [BY_ACCOUNT_AND_SOURCE] = { 10, 15 * MINUTE_MS },
    [BY_ADDRESS] = { 60, MINUTE_MS },
    [BY_ACCOUNT] = { 100, HOUR_MS },
    [IN_ALL] = { 120, MINUTE_MS },
};

struct guess_limits {
    pthread_mutex_t lock;
    uint64_t seed;
    struct rate_limiter *limiters[GUESS_LIMIT_COUNT];

    /* An account's number is part of its keys, so raising it forgets their tries. */
    uint32_t resets[RESET_SLOTS];
};

struct guess_limits *guess_limits_new(void)
{
    struct guess_limits *limits = g_new0(struct guess_limits, 1);

    pthread_mutex_init(&limits->lock, NULL);
    limits->seed = crypto_random();
    for (size_t i = 0; i < GUESS_LIMIT_COUNT; i++)
        limits->limiters[i] = rate_limiter_new(allowances[i].tries, allowances[i].window_ms);
    return limits;
}

void guess_limits_free(struct guess_limits *limits)
{
    if (limits == NULL)
        return;
    for (size_t i = 0; i < GUESS_LIMIT_COUNT; i++)
        rate_limiter_free(limits->limiters[i]);
    pthread_mutex_destroy(&limits->lock);
    g_free(limits);
}

int64_t guess_limits_acquire(struct guess_limits *limits, const char *account, const char *address,
                             const char *browser)
{
    uint64_t name = hash_bytes(limits->seed, slice_of(account));
    size_t count = browser != NULL ? 1 : GUESS_LIMIT_COUNT;
    int64_t wait_ms = 0;

    pthread_mutex_lock(&limits->lock);
    uint64_t of_account = hash_mix(name + limits->resets[name % RESET_SLOTS]);
    uint64_t keys[GUESS_LIMIT_COUNT] = {
        [BY_ACCOUNT_AND_SOURCE] =
            hash_bytes(of_account, slice_of(browser != NULL ? browser : address)),
        [BY_ADDRESS] = hash_bytes(limits->seed, slice_of(address)),
        [BY_ACCOUNT] = of_account,
    };

    for (size_t i = 0; i < count && wait_ms == 0; i++)
        wait_ms = rate_limiter_acquire(limits->limiters[i], keys[i], clock_steady_ms());
    pthread_mutex_unlock(&limits->lock);
    return wait_ms;
}

void guess_limits_reset(struct guess_limits *limits, const char *account)
{
    pthread_mutex_lock(&limits->lock);
    limits->resets[hash_bytes(limits->seed, slice_of(account)) % RESET_SLOTS]++;
    pthread_mutex_unlock(&limits->lock);
}
