#include "base/os/stopper.h"

#include <time.h>

#include "base/clock.h"

#define FIRST_PAUSE_MS 250
#define MAX_PAUSE_MS (5 * SECOND_MS)
#define MAX_DOUBLINGS 8

void stopper_init(struct stopper *stopper)
{
    atomic_init(&stopper->is_set, false);
    atomic_init(&stopper->busy_count, 0);
    sem_init(&stopper->wakeup, 0, 0);
}

void stopper_fini(struct stopper *stopper)
{
    sem_destroy(&stopper->wakeup);
}

void stopper_set(struct stopper *stopper)
{
    stopper->is_set = true;
    sem_post(&stopper->wakeup);
}

void stopper_pause(struct stopper *stopper, int64_t ms)
{
    int64_t until_ms = clock_steady_ms() + ms;
    struct timespec until = { until_ms / SECOND_MS, until_ms % SECOND_MS * NS_PER_MS };

    /* Each thread that wakes up posts again, to wake the next one. */
    if (sem_clockwait(&stopper->wakeup, CLOCK_MONOTONIC, &until) == 0)
        sem_post(&stopper->wakeup);
}

int64_t reconnect_pause_ms(int64_t failures)
{
    return min_i64((int64_t)FIRST_PAUSE_MS << min_i64(max_i64(failures - 1, 0), MAX_DOUBLINGS),
                   MAX_PAUSE_MS);
}
