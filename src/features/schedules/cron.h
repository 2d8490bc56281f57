/* cron.h - cron expressions, and the times that they name in a time zone. Any thread.
 *
 * When the zone's clocks change, an expression for every hour follows real time. Any other runs
 * once for each time that it names: at the jump if that time is skipped, and only once if it comes
 * twice. */
#ifndef FEATURES_SCHEDULES_CRON_H
#define FEATURES_SCHEDULES_CRON_H

#include "base/arena.h"

#define CRON_MAX_SIZE 500

enum cron_field {
    CRON_MINUTE,
    CRON_HOUR,
    CRON_DAY,
    CRON_MONTH,
    CRON_WEEKDAY,
    CRON_FIELD_COUNT,
};

/* This stands for `L` among the days of a month. */
#define CRON_LAST_DAY 32

struct cron {
    uint64_t values[CRON_FIELD_COUNT]; /* a bit for each; Sunday is 0 */
    bool takes_either_day;             /* both the day and the weekday are given */
};

/* Returns NULL, or what is wrong, in words that follow the field's name. It refuses an expression
 * that names no time at all. */
const char *cron_parse(struct arena *arena, const char *text, struct cron *cron);

bool cron_is_hourly(const struct cron *cron);

/* Returns the first date after `after_ms` that the expression names. */
int64_t cron_next(const struct cron *cron, const char *zone, int64_t after_ms);

#endif
