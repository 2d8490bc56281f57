#include "messages/cost/days.h"

#include <time.h>

#include "base/clock.h"
#include "base/os/zone.h"
#include "base/text/text.h"

#define LONGEST_MONTH 31
#define DATE_MAX_SIZE 64
#define FIRST_TM_YEAR 1900

static struct tm parts_of(int64_t day)
{
    time_t seconds = day * (DAY_MS / SECOND_MS);
    struct tm parts;

    gmtime_r(&seconds, &parts);
    return parts;
}

int64_t day_at(const char *zone, int64_t date_ms)
{
    return (date_ms + zone_offset_ms(zone, date_ms)) / DAY_MS;
}

int64_t day_start_ms(const char *zone, int64_t day)
{
    return zone_to_utc(zone, day * DAY_MS);
}

int64_t first_day_of_month(int64_t day)
{
    return day - parts_of(day).tm_mday + 1;
}

int64_t first_day_of_next_month(int64_t day)
{
    return first_day_of_month(first_day_of_month(day) + LONGEST_MONTH);
}

const char *day_text(struct arena *arena, int64_t day)
{
    struct tm parts = parts_of(day);

    return arena_printf(arena, "%04d-%02d-%02d", parts.tm_year + FIRST_TM_YEAR, parts.tm_mon + 1,
                        parts.tm_mday);
}

/* Returns NO_DAY unless the text is a date that exists, with the year first. */
static int64_t parse_date(const char *text)
{
    struct tm parts = { 0 };
    const char *end = strptime(text, "%Y-%m-%d", &parts);
    int day_of_month = parts.tm_mday;

    if (end == NULL || *end != '\0')
        return NO_DAY;

    time_t seconds = timegm(&parts);

    return seconds < 0 || parts.tm_mday != day_of_month ? NO_DAY : seconds * SECOND_MS / DAY_MS;
}

int64_t day_read(struct fields *fields, const char *name, const char *zone)
{
    const char *text = fields_text(fields, name, DATE_MAX_SIZE);
    int64_t at_ms;

    if (text == NULL)
        return NO_DAY;
    if (strchr(text, ':') != NULL && time_parse(text, &at_ms))
        return day_at(zone, at_ms);

    int64_t day = parse_date(text_replace(fields->arena, text, "/", "-"));

    if (day == NO_DAY)
        fields_refuse(fields, name, "must be a date, such as 2026-01-31");
    return day;
}
