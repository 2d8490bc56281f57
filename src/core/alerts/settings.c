#include "core/alerts/settings.h"

static const struct setting threshold_settings[] = {
    { "dead_letters", "Dead letters in one queue.", SETTING_WHOLE(0, INT32_MAX, 100),
      .null_is_unlimited = true },
    { "backlog_age", "The age of a queue's oldest due job.",
      SETTING_DURATION(1, YEAR_MS, 15 * MINUTE_MS), .null_is_unlimited = true },
    { "phone_failures", "Failed texts to one phone in a day.",
      SETTING_WHOLE(0, MOST_PHONE_FAILURES, 5), .null_is_unlimited = true },
    { "check_every", "How often they are checked.", SETTING_DURATION(100, DAY_MS, 15 * SECOND_MS) },
    { 0 },
};

const struct setting alert_settings[] = {
    { "alerts", "Where alerts go.", SETTING_LIST(destination_settings) },
    { "alert_thresholds", "Past these an alert is raised.", SETTING_SECTION(threshold_settings) },
    { 0 },
};

static void read_thresholds(struct alert_thresholds *thresholds, struct fields *section)
{
    thresholds->dead_letters = setting_int(section, "dead_letters");
    thresholds->backlog_age_ms = setting_int(section, "backlog_age");
    thresholds->phone_failures = setting_int(section, "phone_failures");
    thresholds->interval_ms = setting_int(section, "check_every");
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
