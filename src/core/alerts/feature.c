/* Reads the settings of alerts, and plugs them into the server. */
#include "core/alerts/internal.h"
#include "core/jobs/runner/runner.h"

#define CHECK_JOB_ID 2
#define MAX_PHONE_FAILURES 1000

static const struct setting threshold_settings[] = {
    { "dead_letters",
      "An alert is raised when a queue or a channel has more dead letters than this. Null turns "
      "the alert off.",
      SETTING_INT(0, INT32_MAX, 100), .null_is_unlimited = true },
    { "backlog_age",
      "An alert is raised when the oldest due job of a queue or a channel has waited longer than "
      "this. Null turns the alert off.",
      SETTING_DURATION(1, YEAR_MS, 15 * MINUTE_MS), .null_is_unlimited = true },
    { "phone_failures",
      "An alert is raised when more SMS messages than this to one phone fail within a day. Null "
      "turns the alert off.",
      SETTING_INT(0, MAX_PHONE_FAILURES, 5), .null_is_unlimited = true },
    { "check_every",
      "bida checks queues, payouts and parcels this often. The console's charts get a sample as "
      "often, but at least once a minute.",
      SETTING_DURATION(100, DAY_MS, 15 * SECOND_MS) },
    { 0 },
};

static const struct setting alert_settings[] = {
    { "alerts", "Each entry is a webhook or a chat robot to which bida posts alerts.",
      SETTING_LIST(destination_settings) },
    { "alert_thresholds", "bida raises an alert when a figure passes one of these limits.",
      SETTING_SECTION(threshold_settings) },
    { 0 },
};

static struct alert_settings *read_settings(struct arena *arena, struct fields *root)
{
    struct alert_settings *settings = arena_alloc(arena, sizeof *settings);
    struct fields section;

    settings->destinations = list_in(root->arena);
    fields_each(root, "alerts", destination_read, &settings->destinations);

    fields_open_child(&section, root, "alert_thresholds");
    settings->thresholds.dead_letters = setting_int(&section, "dead_letters");
    settings->thresholds.backlog_age_ms = setting_int(&section, "backlog_age");
    settings->thresholds.phone_failures = setting_int(&section, "phone_failures");
    settings->thresholds.interval_ms = setting_int(&section, "check_every");
    fields_close(&section);
    return settings;
}

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct alerts *alerts = AS_FEATURE(alerts, self);

    alerts->settings = read_settings(node->arena, &file->root);
    node->alerts = alerts;
    LIST_EACH (const char, tenant, node->tenants) {
        if (fields_ok(&file->root) && alerts_lack_destination(alerts, tenant))
            node_warn(node, "no entry in \"alerts\" has the tenant %s, so its alerts reach nobody",
                      tenant);
    }
}

static void add_queues(struct jobs *jobs, const struct alert_settings *settings)
{
    LIST_EACH (struct alert_destination, destination, &settings->destinations)
        jobs_add_builtin(jobs, &destination->queue);
}

static void init(void *self, struct node *node)
{
    struct alerts *alerts = AS_FEATURE(alerts, self);

    alerts->jobs = node->jobs;
    jobs_observe(node->jobs, (struct job_observer){ alerts, .group_held = alerts_on_group_held,
                                                    .health_changed = alerts_on_health_change });
    add_queues(node->jobs, alerts->settings);
    periodic_add(node->jobs,
                 (struct periodic_job){ CHECK_JOB_ID, "@watch", alerts_check_queues, alerts });
}

/* A destination that stays keeps its queue's name, and therefore its pending deliveries. */
static void reload(void *self, const void *fresh)
{
    struct alerts *alerts = AS_FEATURE(alerts, self);
    const struct alerts *newer = AS_FEATURE(alerts, fresh);

    add_queues(alerts->jobs, newer->settings);
    LIST_EACH (struct alert_destination, destination, &alerts->settings->destinations)
        jobs_retire_builtin(alerts->jobs, &destination->queue);
    alerts->settings = newer->settings;
}

const struct feature alerts_feature = {
    .name = "alerts",
    .size = sizeof(struct alerts),
    .settings = alert_settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(alert_routes),
    .write_metrics = alerts_write_metrics,
    .reloaded = (const char *const[]){ "alerts", "alert_thresholds", NULL },
    .reload = reload,
};
