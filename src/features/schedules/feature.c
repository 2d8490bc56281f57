/* Plugs schedules into the server, with their metrics and their audit. */
#include "core/engine/counters.h"
#include "core/node/audit_run.h"
#include "features/schedules/schedules.h"

static void init(void *self, struct node *node)
{
    struct schedules *schedules = AS_FEATURE(schedules, self);

    schedules->jobs = node->jobs;
    schedules->alerts = node->alerts;
}

static void start(void *self)
{
    struct schedules *schedules = AS_FEATURE(schedules, self);

    if (!schedules->jobs->is_paused)
        schedule_timer_start(schedules);
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    static const char *const names[] = {
        [COUNT_OF_ACTIVE] = "active", [COUNT_OF_PAUSED] = "paused", [COUNT_OF_RUNS] = "started",
        [COUNT_OF_SKIPS] = "skipped", [COUNT_OF_MISSES] = "missed",
    };
    struct list tenants = counters_list(txn, SCHEDULE_COUNTS, NULL);

    (void)self;
    metrics_describe(out, "bida_schedules", "gauge", "Schedules, by state.");
    LIST_EACH (struct counts, counts, &tenants) {
        for (int i = COUNT_OF_ACTIVE; i <= COUNT_OF_PAUSED; i++)
            metrics_put(out, "bida_schedules", LABELS("tenant", counts->tenant, "state", names[i]),
                        (double)counts->of[i]);
    }

    metrics_describe(out, "bida_schedule_runs_total", "counter",
                     "Runs of schedules, by outcome. Runs that are missed together count once.");
    LIST_EACH (struct counts, counts, &tenants) {
        for (int i = COUNT_OF_RUNS; i <= COUNT_OF_MISSES; i++)
            metrics_put(out, "bida_schedule_runs_total",
                        LABELS("tenant", counts->tenant, "outcome", names[i]),
                        (double)counts->of[i]);
    }
}

static void audit(void *self, struct audit_run *run)
{
    struct txn *txn = &run->txn;

    (void)self;
    if (!audit_run_begin(run, "schedules"))
        return;

    struct counts stored = counters_read(txn, SCHEDULE_COUNTS, run->tenant, "");
    int64_t paused = schedule_store_count(txn, run->tenant, SCHEDULE_PAUSED, UNLIMITED);
    int64_t active = schedule_store_count(txn, run->tenant, SCHEDULE_BY_DATE, UNLIMITED) +
                     schedule_store_count(txn, run->tenant, SCHEDULE_BY_STORE_TIME, UNLIMITED);

    audit_run_compare(run, "schedule_counts", "the count of active schedules",
                      stored.of[COUNT_OF_ACTIVE], active);
    audit_run_compare(run, "schedule_counts", "the count of paused schedules",
                      stored.of[COUNT_OF_PAUSED], paused);
    audit_run_end(run);
}

const struct feature schedules_feature = {
    .name = "schedules",
    .size = sizeof(struct schedules),
    .init = init,
    .routes = ROUTE_TABLES(schedule_routes),
    .write_metrics = write_metrics,
    .audit = audit,
    .secure_restored = schedules_secure_restored,
    .start = start,
};
