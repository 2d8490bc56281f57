/* store.h - a stored alert, its SQL and its JSON. Engine threads only; private to alerts/. */
#ifndef CORE_ALERTS_STORE_H
#define CORE_ALERTS_STORE_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"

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

/* Returns a row for each tenant that has open alerts, with the tenant and their number. */
struct list alert_store_count_open(struct txn *txn);

struct list alert_store_fetch(struct txn *txn, struct db_args ids);
void alert_store_write(struct txn *txn, enum db_write how, const struct alert *alert);
void alert_store_erase(struct txn *txn, const char *cause);

/* Deletes up to `limit` alerts that ended before `cutoff_ms`, and returns how many. */
size_t alert_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit);

enum alert_state {
    ALERT_ANY_STATE,
    ALERT_OPEN,
    ALERT_RESOLVED,
    ALERT_STATE_COUNT,
};

extern const char *const alert_state_names[ALERT_STATE_COUNT];

struct alert_filter {
    const char *tenant;
    const char *type; /* NULL matches any */
    enum alert_state state;
};

void alert_store_collect(struct txn *txn, struct page *page, struct alert_filter filter);

#endif
