/* rejects.h - what a sink, or bida itself, has refused. A reject is kept with its error until a
 * person retries or dismisses it. Its owner is a collector or a source. Engine threads only. */
#ifndef CORE_REJECTS_REJECTS_H
#define CORE_REJECTS_REJECTS_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"

#define REJECT_MAX_SIZE (4 * MIB)

struct reject_owner {
    const char *tenant;
    const char *subject; /* as in a path: collectors/calls */
};

struct reject {
    int64_t id;
    const char *owner;
    int64_t rejected_at;
    const char *error;
    const char *method; /* these two are of the request that a source made, or NULL */
    const char *path;
    struct slice data; /* any bytes */
};

/* Data beyond REJECT_MAX_SIZE is cut off. */
struct reject *reject_new(struct txn *txn, struct slice data, const char *error);

/* Stores the rejects, and raises an alert that lasts for a day, unless `alerts` is NULL. */
void rejects_add(const struct alerts *alerts, struct txn *txn, struct reject_owner owner,
                 const struct list *rejects);

int64_t rejects_count(struct txn *txn, struct reject_owner owner);

/* Points at this transaction's change to that count. */
int64_t *rejects_change(struct txn *txn, struct reject_owner owner);

/* Returns the rejects with these ids that belong to the owner. */
struct list rejects_fetch(struct txn *txn, struct reject_owner owner, struct db_args ids,
                          enum db_locking locking);

/* Returns the next ids, in order, of what was rejected before `before_ms`. */
struct db_args rejects_older(struct txn *txn, struct reject_owner owner, int64_t after_id,
                             int64_t before_ms, size_t limit);

void rejects_collect(struct txn *txn, struct page *page, struct reject_owner owner);

/* The alert is resolved when the owner's last reject is removed. */
void rejects_remove(struct txn *txn, struct reject_owner owner, const struct list *rejects);

#endif
