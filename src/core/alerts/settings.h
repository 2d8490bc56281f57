/* settings.h - what the settings say about alerts. Constant once read, so any thread. */
#ifndef CORE_ALERTS_SETTINGS_H
#define CORE_ALERTS_SETTINGS_H

#include "core/alerts/destinations.h"

#define MAX_PHONE_FAILURES 1000

/* An alert is raised past each of these. One that is switched off is UNLIMITED. */
struct alert_thresholds {
    int64_t dead_letters;
    int64_t backlog_age_ms;
    int64_t phone_failures;
    int64_t interval_ms; /* between two checks of the queues */
};

struct alert_settings {
    struct list destinations;
    struct alert_thresholds thresholds;
};

/* Reads `alerts` and `alert_thresholds`. */
void alert_settings_read(struct alert_settings *settings, struct fields *root);

extern const struct setting alert_settings[];

#endif
