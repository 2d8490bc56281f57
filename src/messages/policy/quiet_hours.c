#include "messages/policy/quiet_hours.h"

#include <time.h>

#include "base/clock.h"
#include "base/os/zone.h"

#define TIME_MAX_SIZE 16

const struct setting quiet_hours_settings[] = {
    { "from", "The time at which quiet hours begin.", SETTING_OTHER("a time of day", NULL) },
    { "to", "The time at which quiet hours end.", SETTING_OTHER("a time of day", NULL) },
    { "timezone", "The time zone of the quiet hours.", SETTING_OTHER("a time zone", NULL) },
    { 0 },
};

static int64_t read_time_of_day(struct fields *hours, const char *name)
{
    const char *text = fields_text(hours, name, TIME_MAX_SIZE);
    struct tm time = { 0 };

    if (text == NULL || strcmp(text, "24:00") == 0)
        return 0;

    const char *end = strptime(text, "%H:%M", &time);

    if (end != NULL && *end == ':')
        end = strptime(end, ":%S", &time);
    if (end == NULL || *end != '\0')
        fields_refuse(hours, name, "must be a time of day, such as \"21:00\"");
    return time.tm_hour * HOUR_MS + time.tm_min * MINUTE_MS + time.tm_sec * SECOND_MS;
}

struct quiet_hours quiet_hours_read(struct fields *section)
{
    struct quiet_hours quiet;
    struct fields hours;

    fields_open_child(&hours, section, "quiet_hours");
    quiet.from_ms = read_time_of_day(&hours, "from");
    quiet.to_ms = read_time_of_day(&hours, "to");
    quiet.zone = zone_read(&hours, "timezone");

    if (hours.present_count > 0) {
        fields_require(&hours, "from");
        fields_require(&hours, "to");
        fields_require(&hours, "timezone");
        if (quiet.from_ms == quiet.to_ms)
            fields_refuse(&hours, "to", "must differ from \"from\"");
    }
    fields_close(&hours);
    return quiet;
}

/* Returns the distance from one time of day forward to another. */
static int64_t distance_ms(int64_t from_ms, int64_t to_ms)
{
    return ((to_ms - from_ms) % DAY_MS + DAY_MS) % DAY_MS;
}

int64_t quiet_hours_wait_ms(const struct quiet_hours *quiet, int64_t now_ms)
{
    if (quiet->zone == NULL)
        return 0;

    int64_t offset_ms = zone_offset_ms(quiet->zone, now_ms);
    int64_t wait_ms = distance_ms(now_ms + offset_ms, quiet->to_ms);

    if (wait_ms > distance_ms(quiet->from_ms, quiet->to_ms))
        return 0;

    /* The clocks may change during the night. */
    int64_t shift_ms = zone_offset_ms(quiet->zone, now_ms + wait_ms) - offset_ms;

    return wait_ms > shift_ms ? wait_ms - shift_ms : wait_ms;
}
