/* internal.h - a stored alert, its SQL and its JSON, and the parts that feature.c plugs in.
 * Engine threads only. It is private to alerts/. */
#ifndef CORE_ALERTS_INTERNAL_H
#define CORE_ALERTS_INTERNAL_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"
#include "core/jobs/maintenance.h"

struct alert {
    int64_t id;
    const char *tenant; /* SYSTEM_TENANT if it concerns all */
    const char *cause;  /* from alert_cause_name */
    const char *type;
    const char *subject;
    const char *detail;
    int64_t raised_at;
    int64_t ends_at; /* it is open until then; UNLIMITED while nobody knows when */
};

const char *alert_cause_name(struct arena *arena, struct alert_cause cause);
bool alert_is_shared(const struct alert *alert);
void alert_view_put(struct buf *out, const struct alert *alert, int64_t now_ms);

/* Returns NULL if the cause has no open alert. */
struct alert *alert_store_find_open(struct txn *txn, const char *cause);

/* Returns the alerts that stay open until they are resolved, by cause. */
struct map alert_store_unresolved(struct txn *txn);

struct list alert_store_fetch(struct txn *txn, struct db_args ids);
void alert_store_write(struct txn *txn, enum db_write how, const struct alert *alert);

/* Deletes up to `limit` alerts that ended before `cutoff_ms`, and returns how many. */
size_t alert_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit);

enum alert_state {
    ALERT_ANY_STATE,
    ALERT_OPEN,
    ALERT_RESOLVED,
    ALERT_STATE_COUNT,
};

extern const char *const alert_state_names[ALERT_STATE_COUNT];

/* Merges the tenant's matching alerts into the page. A NULL `type` matches any. */
void alert_store_collect(struct txn *txn, struct page *page, const char *tenant, const char *type,
                         enum alert_state state);

extern const struct route alert_routes[];

void alerts_write_metrics(void *context, struct txn *txn, struct buf *out);

/* This periodic job raises and resolves the alerts about queues, and prunes old alerts. */
int64_t alerts_check_queues(void *context, struct txn *txn);

/* Raises and resolves the alerts about destinations that are down, throttled or paused. */
void alerts_on_health_change(void *context, struct txn *txn, const struct destination *destination,
                             const struct health *health);

/* Raises and resolves the alert about a group that a dead letter holds up. */
void alerts_on_group_held(void *context, struct txn *txn, const struct job *job,
                          int64_t dead_letter_id);

#endif
