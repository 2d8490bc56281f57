#include "core/alerts/settings.h"

#define DEFAULT_DEAD_LETTERS 100
#define DEFAULT_BACKLOG_AGE_MS (15 * MINUTE_MS)
#define DEFAULT_PHONE_FAILURES 5
#define DEFAULT_INTERVAL_MS (15 * SECOND_MS)
#define SHORTEST_INTERVAL_MS 100

/* The value of a threshold that is left out, or that is null. */
static int64_t unless_off(struct fields *section, const char *name, int64_t usual)
{
    return fields_is_null(section, name) ? UNLIMITED : usual;
}

static void read_thresholds(struct alert_thresholds *thresholds, struct fields *section)
{
    thresholds->dead_letters =
        fields_int(section, "dead_letters", 0, INT32_MAX,
                   unless_off(section, "dead_letters", DEFAULT_DEAD_LETTERS));
    thresholds->backlog_age_ms =
        fields_duration(section, "backlog_age", 1, YEAR_MS,
                        unless_off(section, "backlog_age", DEFAULT_BACKLOG_AGE_MS));
    thresholds->phone_failures =
        fields_int(section, "phone_failures", 0, MOST_PHONE_FAILURES,
                   unless_off(section, "phone_failures", DEFAULT_PHONE_FAILURES));
    thresholds->interval_ms =
        fields_duration(section, "check_every", SHORTEST_INTERVAL_MS, DAY_MS, DEFAULT_INTERVAL_MS);
}

void alert_settings_read(struct alert_settings *settings, struct fields *root)
{
    struct fields section;

    settings->destinations = list_in(root->arena);
    fields_each(root, "alerts", destination_read, &settings->destinations);

    fields_open_child(&section, root, "alert_thresholds");
    read_thresholds(&settings->thresholds, &section);
    fields_close(&section);
}
