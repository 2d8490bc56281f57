/* A local time here is what the zone's clocks show, counted as if that were UTC. */
#include "features/schedules/cron.h"

#include <glib.h>

#include "base/clock.h"
#include "base/os/zone.h"

#define MINUTES_PER_HOUR 60
#define HOURS_PER_DAY 24
#define DAYS_PER_WEEK 7
#define JULIAN_DAY_OF_1970 719163 /* as GDate counts */

static bool has(const struct cron *cron, enum cron_field field, int64_t value)
{
    return (cron->values[field] >> value & 1) != 0;
}

bool cron_is_hourly(const struct cron *cron)
{
    return cron->values[CRON_HOUR] == (UINT64_C(1) << HOURS_PER_DAY) - 1;
}

static bool names_day(const struct cron *cron, int64_t days_since_1970)
{
    GDate date;

    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(JULIAN_DAY_OF_1970 + days_since_1970));

    bool day_fits = has(cron, CRON_DAY, g_date_get_day(&date)) ||
                    (has(cron, CRON_DAY, CRON_LAST_DAY) && g_date_is_last_of_month(&date));
    bool weekday_fits = has(cron, CRON_WEEKDAY, g_date_get_weekday(&date) % DAYS_PER_WEEK);

    return has(cron, CRON_MONTH, g_date_get_month(&date)) &&
           (cron->takes_either_day ? day_fits || weekday_fits : day_fits && weekday_fits);
}

static int64_t next_local(const struct cron *cron, int64_t after_ms)
{
    int64_t at_ms = (after_ms / MINUTE_MS + 1) * MINUTE_MS;

    for (;;) {
        if (!names_day(cron, at_ms / DAY_MS))
            at_ms = (at_ms / DAY_MS + 1) * DAY_MS;
        else if (!has(cron, CRON_HOUR, at_ms / HOUR_MS % HOURS_PER_DAY))
            at_ms = (at_ms / HOUR_MS + 1) * HOUR_MS;
        else if (!has(cron, CRON_MINUTE, at_ms / MINUTE_MS % MINUTES_PER_HOUR))
            at_ms += MINUTE_MS;
        else
            return at_ms;
    }
}

/* Returns a moment at which the zone's offset stops being `offset_ms`, which it is not at `to_ms`.
 */
static int64_t find_jump(const char *zone, int64_t offset_ms, int64_t from_ms, int64_t to_ms)
{
    while (to_ms - from_ms > 1) {
        int64_t middle_ms = from_ms + (to_ms - from_ms) / 2;

        if (zone_offset_ms(zone, middle_ms) == offset_ms)
            from_ms = middle_ms;
        else
            to_ms = middle_ms;
    }
    return to_ms;
}

static int64_t next_in_real_time(const struct cron *cron, const char *zone, int64_t after_ms)
{
    for (;;) {
        int64_t offset_ms = zone_offset_ms(zone, after_ms + 1);
        int64_t at_ms = next_local(cron, after_ms + offset_ms) - offset_ms;

        if (zone_offset_ms(zone, at_ms) == offset_ms)
            return at_ms;
        after_ms = find_jump(zone, offset_ms, after_ms + 1, at_ms) - 1;
    }
}

int64_t cron_next(const struct cron *cron, const char *zone, int64_t after_ms)
{
    int64_t local_ms = after_ms + zone_offset_ms(zone, after_ms);
    int64_t at_ms;

    if (cron_is_hourly(cron))
        return next_in_real_time(cron, zone, after_ms);
    do {
        local_ms = next_local(cron, local_ms);
        at_ms = zone_to_utc(zone, local_ms);
    } while (at_ms <= after_ms);
    return at_ms;
}
