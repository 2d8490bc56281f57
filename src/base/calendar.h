/* calendar.h - converts between the store's time and the date. Any thread.
 *
 * bida stores and compares times by the store's clock, which goes on evenly when someone sets the
 * date. So a lease or a delay lasts its length. The store's time equals the date until the date
 * first steps, and differs from it by a skew afterwards. Users give and see only dates. */
#ifndef BASE_CALENDAR_H
#define BASE_CALENDAR_H

#include "base/base.h"

#define CALENDAR_MAX_STEPS 100

/* The store's clock follows any smaller change of the date, as it may be an error in reading. */
#define CALENDAR_SMALLEST_STEP_MS 500

/* From the store's time `at_ms` on, the date has been `skew_ms` ahead of the store's clock. */
struct date_step {
    int64_t at_ms;
    int64_t skew_ms;
};

struct calendar {
    struct date_step steps[CALENDAR_MAX_STEPS]; /* the oldest first */
    size_t step_count;
    int64_t boot_time_ms; /* the store's time less clock_since_boot_ms; 0 until it is known */
};

/* Returns the skew of the latest step, or 0. */
int64_t calendar_skew_of(const struct calendar *calendar);

/* Adds the latest step. If there are too many, times before the oldest show with a wrong skew. */
void calendar_add_step(struct calendar *calendar, struct date_step step);

/* Sets the calendar by which the functions below convert. A process has one store. */
void calendar_publish(const struct calendar *calendar);

/* Does so for a calendar that is not committed yet. calendar_read goes on by the one before. */
void calendar_publish_steps(const struct calendar *calendar);

/* Returns the date that it was, or will be, at a time of the store. 0 stays 0. */
int64_t calendar_date_of(int64_t time_ms);

/* Returns the store's time, for a thread that has no transaction. */
int64_t calendar_now_ms(void);

/* Does the reverse of calendar_date_of. It prefers the latest time at which that date has been. */
int64_t calendar_time_of(int64_t date_ms);

/* Sets the store's time from the present date. Returns false if the date has stepped since the
 * calendar was published; the time is then right all the same. */
bool calendar_read(int64_t date_ms, int64_t *now_ms);

#endif
