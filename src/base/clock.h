/* clock.h - reading clocks, and times and durations as text. Any thread.
 * Times are milliseconds since 1970 in UTC; nothing here looks at the local zone. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/buf.h"

#define US_PER_MS 1000
#define US_PER_SECOND 1000000
#define NS_PER_US 1000
#define NS_PER_MS 1000000
#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define YEAR_MS (365 * DAY_MS)

/* This limit is never reached, but a time can still be added to it without overflow. */
#define UNLIMITED (INT64_MAX / 4)

int64_t clock_wall_ms(void);

/* The steady clock measures waits. It never jumps, and it does not tell the date. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);

/* This is a steady clock too, but it goes on while the machine is suspended. */
int64_t clock_since_boot_ms(void);

/* Identifies this boot of the machine. Returns 0 if the system does not say. */
int64_t clock_boot_id(void);

void clock_sleep_ms(int64_t ms);

/* Appends RFC 3339 with milliseconds: 2026-01-02T03:04:05.678Z. */
void time_format(struct buf *out, int64_t at_ms);
const char *time_text(struct arena *arena, int64_t at_ms);

/* Reads RFC 3339 with an offset, or Unix seconds. The year must be from 1970 to 9999. */
MUST_USE bool time_parse(const char *text, int64_t *at_ms);

/* Appends a duration for people, rounded down to its two largest units: 1h30m. */
void duration_format(struct buf *out, int64_t ms);
const char *duration_text(struct arena *arena, int64_t ms);

/* Reads seconds ("0.2") or amounts with units ("30m", "1h30m", "2 days"), up to 100 years. */
MUST_USE bool duration_parse(const char *text, int64_t *ms);

#endif
