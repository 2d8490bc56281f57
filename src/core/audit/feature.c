/* Plugs audits into the server, and schedules them. */
#include "base/calendar.h"
#include "core/audit/internal.h"

#include "core/jobs/maintenance.h"

/* The latest audit says when the next is due, so they are kept for longer than that. */
#define RETENTION_MS (30 * DAY_MS)

#define MIN_PAUSE_MS 100
#define SCHEDULE_JOB_ID 8

/* Returns the time until the tenant's next audit is due. */
static int64_t schedule_for(const struct audits *audits, struct txn *txn, const char *tenant)
{
    const struct audit *latest = audit_store_latest(txn, tenant);
    int64_t every_ms = audits->every_ms;
    int64_t due_at = (latest == NULL ? audits->first_checked_at : latest->created_at) + every_ms;

    if (txn->now_ms < due_at)
        return due_at - txn->now_ms;
    if (latest == NULL || latest->finished_at != 0)
        audit_store_add(txn, tenant, NULL);
    return every_ms;
}

static int64_t schedule(void *context, struct txn *txn)
{
    struct audits *audits = AS_FEATURE(audits, context);
    int64_t every_ms = audits->every_ms;
    int64_t pause_ms = HOUR_MS;

    if (audits->first_checked_at == 0)
        audits->first_checked_at = txn->now_ms;
    LIST_EACH (const char, tenant, audits->node->tenants) {
        if (every_ms > 0)
            pause_ms = min_i64(pause_ms, schedule_for(audits, txn, tenant));
    }
    if (audit_store_prune(txn, txn->now_ms - RETENTION_MS - every_ms, PRUNE_SLICE) == PRUNE_SLICE)
        return 0;
    return max_i64(pause_ms, MIN_PAUSE_MS);
}

static const struct setting audit_settings[] = {
    { "every",
      "bida audits each tenant this often. With 0, an audit runs only when someone asks for it.",
      SETTING_DURATION(0, YEAR_MS, HOUR_MS) },
    { 0 },
};

static const struct setting settings[] = {
    { "audit", "An audit checks that every stored count and sum agrees with the rows behind it.",
      SETTING_SECTION(audit_settings) },
    { 0 },
};

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct audits *audits = AS_FEATURE(audits, self);

    audits->node = node;
    audits->every_ms = setting_int(&file->audit, "every");
}

static void init(void *self, struct node *node)
{
    periodic_add(node->jobs, (struct periodic_job){ SCHEDULE_JOB_ID, "@audit", schedule, self });
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct audits *audits = AS_FEATURE(audits, context);
    struct list latest = list_in(txn->arena);

    LIST_EACH (const char, tenant, audits->node->tenants) {
        struct list recent = audit_store_list(txn, tenant, (struct page_request){ INT64_MAX, 2 });

        LIST_EACH (struct audit, audit, &recent) {
            if (audit->finished_at != 0) {
                list_append(&latest, audit);
                break;
            }
        }
    }

    metrics_describe(out, "bida_audit_findings", "gauge", "What the latest audit has found.");
    LIST_EACH (struct audit, audit, &latest) {
        metrics_put(out, "bida_audit_findings", LABELS("tenant", audit->tenant),
                    (double)audit->result.finding_count);
    }
    metrics_describe(out, "bida_audit_time_seconds", "gauge", "When the latest audit finished.");
    LIST_EACH (struct audit, audit, &latest) {
        metrics_put(out, "bida_audit_time_seconds", LABELS("tenant", audit->tenant),
                    (double)calendar_date_of(audit->finished_at) / SECOND_MS);
    }
}

const struct feature audits_feature = {
    .name = "audits",
    .size = sizeof(struct audits),
    .settings = settings,
    .configure = configure,
    .init = init,
    .routes = ROUTE_TABLES(audit_routes),
    .write_metrics = write_metrics,
    .start = auditor_start,
    .stop = auditor_stop,
};
