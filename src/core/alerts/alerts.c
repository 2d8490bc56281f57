#include "core/alerts/alerts.h"

#include "core/alerts/internal.h"

#define MINOR_PRIORITY (JOB_DEFAULT_PRIORITY + 1)

/* A later delivery is useless. This also ends the jobs of a destination that has been removed. */
#define DELIVERY_TTL_MS DAY_MS

size_t alerts_count_destinations(const struct alerts *alerts, const char *tenant)
{
    size_t count = 0;

    LIST_EACH (struct alert_destination, destination, &alerts->settings->destinations) {
        if (strcmp(destination->queue.tenant, tenant) == 0)
            count++;
    }
    return count;
}

bool alerts_lack_destination(const struct alerts *alerts, const char *tenant)
{
    return alerts->settings->destinations.count > 0 &&
           alerts_count_destinations(alerts, tenant) == 0;
}

static void deliver(const struct alerts *alerts, struct txn *txn, const struct alert *alert,
                    bool is_minor)
{
    const char *tenant = alert_is_shared(alert) ? DEFAULT_TENANT : alert->tenant;
    struct list deliveries = list_in(txn->arena);
    struct buf payload = buf_in(txn->arena);

    alert_view_put(&payload, alert, txn->now_ms);
    LIST_EACH (struct alert_destination, destination, &alerts->settings->destinations) {
        struct job model = {
            .tenant = tenant,
            .queue = destination->queue.name,
            .priority = is_minor ? MINOR_PRIORITY : JOB_DEFAULT_PRIORITY,
            .payload = buf_slice(&payload),
        };

        if (strcmp(destination->queue.tenant, tenant) == 0)
            list_append(&deliveries, jobs_make(txn, model, DELIVERY_TTL_MS));
    }
    jobs_save(alerts->jobs, txn, &deliveries);
}

void alerts_raise(const struct alerts *alerts, struct txn *txn, struct alert_draft draft)
{
    const char *cause = alert_cause_name(txn->arena, draft.cause);
    struct alert *open = alert_store_find_open(txn, cause);

    if (open != NULL && strcmp(open->detail, draft.detail) != 0) {
        open->detail = draft.detail;
        alert_store_write(txn, DB_UPDATE, open);
    }
    if (open != NULL)
        return;

    struct alert alert = {
        .id = txn_new_id(txn),
        .tenant = draft.cause.tenant == NULL ? SYSTEM_TENANT : draft.cause.tenant,
        .cause = cause,
        .type = draft.cause.type,
        .subject = draft.subject,
        .detail = draft.detail,
        .raised_at = txn->now_ms,
        .ends_at = draft.lasts_ms == 0 ? UNLIMITED : txn->now_ms + draft.lasts_ms,
    };

    alert_store_write(txn, DB_INSERT, &alert);
    deliver(alerts, txn, &alert, draft.is_minor);
    txn_log(txn, LOG_ERROR, "alert id=%" PRId64 " tenant=%s type=%s detail=%s", alert.id,
            alert.tenant, alert.type, log_quote(txn->arena, alert.detail));
}

void alerts_resolve(struct txn *txn, struct alert_cause cause)
{
    struct alert *alert = alert_store_find_open(txn, alert_cause_name(txn->arena, cause));

    if (alert == NULL)
        return;
    alert->ends_at = txn->now_ms;
    alert_store_write(txn, DB_UPDATE, alert);
    txn_log(txn, LOG_INFO, "alert resolved id=%" PRId64 " type=%s", alert->id, alert->type);
}
