/* Plugs alerts into the server. */
#include "core/alerts/parts.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/runner/runner.h"

#define CHECK_JOB_ID 2

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct alerts *alerts = AS_FEATURE(alerts, self);
    struct alert_settings *settings = arena_alloc(node->arena, sizeof *settings);

    alert_settings_read(settings, &file->root);
    alerts->settings = settings;
    node->alerts = alerts;
    LIST_EACH (const char, tenant, node->tenants) {
        if (fields_ok(&file->root) && alerts_miss_tenant(alerts, tenant))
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
    jobs_observe(node->jobs,
                 (struct job_observer){ alerts, .health_changed = alerts_on_health_change });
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
