#include "core/alerts/settings.h"

static const struct setting threshold_settings[] = {
    { "dead_letters",
      "An alert is raised when a queue or a channel has more dead letters than this. Null turns "
      "the alert off.",
      SETTING_WHOLE(0, INT32_MAX, 100), .null_is_unlimited = true },
    { "backlog_age",
      "An alert is raised when the oldest due job of a queue or a channel has waited longer than "
      "this. Null turns the alert off.",
      SETTING_DURATION(1, YEAR_MS, 15 * MINUTE_MS), .null_is_unlimited = true },
    { "phone_failures",
      "An alert is raised when more SMS messages than this to one phone fail within a day. Null "
      "turns the alert off.",
      SETTING_WHOLE(0, MAX_PHONE_FAILURES, 5), .null_is_unlimited = true },
    { "check_every",
      "bida checks queues, payouts and parcels this often. The console's charts get a sample as "
      "often, but at least once a minute.",
      SETTING_DURATION(100, DAY_MS, 15 * SECOND_MS) },
    { 0 },
};

const struct setting alert_settings[] = {
    { "alerts", "Each entry is a webhook or a chat robot to which bida posts alerts.",
      SETTING_LIST(destination_settings) },
    { "alert_thresholds", "bida raises an alert when a figure passes one of these limits.",
      SETTING_SECTION(threshold_settings) },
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
