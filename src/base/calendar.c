#include "base/calendar.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"

static struct {
    pthread_mutex_t lock;
    struct calendar calendar;
    int64_t stored_skew_ms;
    int64_t stored_boot_time_ms;
    atomic_bool has_steps; /* nearly every store has none, and then needs no lock */
} published = { .lock = PTHREAD_MUTEX_INITIALIZER };

int64_t calendar_skew_of(const struct calendar *calendar)
{
    return calendar->step_count == 0 ? 0 : calendar->steps[calendar->step_count - 1].skew_ms;
}

void calendar_add_step(struct calendar *calendar, struct date_step step)
{
    if (calendar->step_count == CALENDAR_MAX_STEPS) {
        calendar->step_count--;
        memmove(calendar->steps, calendar->steps + 1, calendar->step_count * sizeof step);
    }
    calendar->steps[calendar->step_count++] = step;
}

void calendar_publish_steps(const struct calendar *calendar)
{
    pthread_mutex_lock(&published.lock);
    published.calendar = *calendar;
    published.has_steps = calendar->step_count > 0;
    pthread_mutex_unlock(&published.lock);
}

void calendar_publish(const struct calendar *calendar)
{
    calendar_publish_steps(calendar);

    pthread_mutex_lock(&published.lock);
    published.stored_skew_ms = calendar_skew_of(calendar);
    published.stored_boot_time_ms = calendar->boot_time_ms;
    pthread_mutex_unlock(&published.lock);
}

int64_t calendar_date_of(int64_t time_ms)
{
    const struct calendar *calendar = &published.calendar;
    int64_t skew_ms = 0;

    if (!published.has_steps || time_ms == 0)
        return time_ms;

    pthread_mutex_lock(&published.lock);
    for (size_t i = 0; i < calendar->step_count && calendar->steps[i].at_ms <= time_ms; i++)
        skew_ms = calendar->steps[i].skew_ms;
    pthread_mutex_unlock(&published.lock);
    return time_ms + skew_ms;
}

/* Returns 0 if the date has never been shown. */
static int64_t find_past_time(const struct calendar *calendar, int64_t date_ms, int64_t now_ms)
{
    int64_t until_ms = now_ms + 1;

    for (size_t i = calendar->step_count; i-- > 0;) {
        struct date_step step = calendar->steps[i];

        if (date_ms - step.skew_ms >= step.at_ms && date_ms - step.skew_ms < until_ms)
            return date_ms - step.skew_ms;
        until_ms = step.at_ms;
    }
    return date_ms < until_ms ? date_ms : 0;
}

/* A date that a step has skipped gets the time of that step. */
static int64_t find_unshown_time(const struct calendar *calendar, int64_t date_ms)
{
    for (size_t i = 0; i < calendar->step_count; i++) {
        if (date_ms < calendar->steps[i].at_ms + calendar->steps[i].skew_ms)
            return calendar->steps[i].at_ms;
    }
    return date_ms - calendar_skew_of(calendar);
}

int64_t calendar_now_ms(void)
{
    int64_t now_ms;

    calendar_read(clock_wall_ms(), &now_ms);
    return now_ms;
}

int64_t calendar_time_of(int64_t date_ms)
{
    if (!published.has_steps || date_ms == 0)
        return date_ms;

    int64_t now_ms = calendar_now_ms();

    pthread_mutex_lock(&published.lock);

    int64_t time_ms = find_past_time(&published.calendar, date_ms, now_ms);

    if (time_ms == 0)
        time_ms = find_unshown_time(&published.calendar, date_ms);
    pthread_mutex_unlock(&published.lock);
    return time_ms;
}

bool calendar_read(int64_t date_ms, int64_t *now_ms)
{
    int64_t since_boot_ms = clock_since_boot_ms();

    pthread_mutex_lock(&published.lock);

    int64_t boot_time_ms = published.stored_boot_time_ms;
    int64_t by_date_ms = date_ms - published.stored_skew_ms;

    pthread_mutex_unlock(&published.lock);

    /* The date is preferred, because it is what the nodes of a store share. */
    int64_t by_boot_ms = boot_time_ms + since_boot_ms;
    bool agrees = boot_time_ms == 0 || llabs(by_date_ms - by_boot_ms) < CALENDAR_SMALLEST_STEP_MS;

    *now_ms = agrees ? by_date_ms : by_boot_ms;
    return agrees;
}
