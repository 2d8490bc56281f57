/* alerts.h - tells people when something needs them. An alert is stored, stays open until its cause
 * ends, and is delivered once to each destination, as a job. The functions that take a transaction
 * are for engine threads. Any thread may read the settings. */
#ifndef CORE_ALERTS_ALERTS_H
#define CORE_ALERTS_ALERTS_H

#include "core/alerts/destinations.h"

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

struct alerts {
    const char *feature_name;
    const struct alert_settings *_Atomic settings;
    struct jobs *jobs;
    size_t next_queue; /* the index of the queue at which the next check starts */
};

size_t alerts_count_destinations(const struct alerts *alerts, const char *tenant);

/* Returns true if the settings have destinations, but none for this tenant. */
bool alerts_lack_destination(const struct alerts *alerts, const char *tenant);

/* A cause is what an alert is about. While its alert is open, it raises no other. */
struct alert_cause {
    const char *tenant; /* NULL if it concerns all, as a shared provider does */
    const char *type;
    const char *key; /* never shown, so it may be a whole phone number; up to 500 bytes */
};

struct alert_draft {
    struct alert_cause cause;
    const char *subject; /* this and `detail` go to chat rooms, so they hold nothing private */
    const char *detail;
    int64_t lasts_ms; /* 0: until alerts_resolve */
    bool is_minor;    /* there may be thousands, so others are delivered first */
};

/* If the alert is open already, it only gets the new detail. The caller must hold a lock that keeps
 * other nodes from raising the same cause. */
void alerts_raise(const struct alerts *alerts, struct txn *txn, struct alert_draft draft);

/* Ends the cause's open alert, if it has one. */
void alerts_resolve(struct txn *txn, struct alert_cause cause);

/* Deletes every alert that the cause has raised. */
void alerts_erase(struct txn *txn, struct alert_cause cause);

#endif
