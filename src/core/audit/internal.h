/* internal.h - audits check that every count and sum agrees with the rows behind it. Each feature
 * brings its own checks, and audit/ runs them. The functions that take a transaction are for engine
 * threads, and their results live in its arena. It is private to audit/. */
#ifndef CORE_AUDIT_INTERNAL_H
#define CORE_AUDIT_INTERNAL_H

#include "core/alerts/alerts.h"
#include "core/api/page.h"
#include "core/engine/row_lease.h"
#include "core/node/audit_run.h"

struct audits {
    const char *feature_name;
    struct node *node;
    int64_t every_ms;         /* 0: only on demand */
    int64_t first_checked_at; /* when this node first checked whether an audit is due */
    pthread_t thread;
    bool has_thread;
};

/* These start and join the auditor's thread. An audit that is running at a stop is left for the
 * next start, or for another node. */
void auditor_start(void *self);
void auditor_stop(void *self);

extern const struct route audit_routes[];

struct audit {
    int64_t id;
    const char *tenant;
    const char *actor; /* NULL if it was scheduled */
    int64_t created_at;
    int64_t started_at;
    int64_t finished_at;
    struct row_lease lease;
    struct audit_result result;
};

/* The first is signalled when an audit is added, and the second when a tenant's audit finishes. */
uint64_t audits_due_wait_key(void);
uint64_t audit_finished_wait_key(const char *tenant);

/* Stores a waiting audit, and wakes the auditors. */
struct audit *audit_store_add(struct txn *txn, const char *tenant, const char *actor);

void audit_store_update(struct txn *txn, const struct audit *audit);

/* These return NULL if there is no such audit. */
struct audit *audit_store_find(struct txn *txn, int64_t id, enum db_locking locking);
struct audit *audit_store_latest(struct txn *txn, const char *tenant);

/* Returns the newest first, and one more than the page's limit if another page follows. */
struct list audit_store_list(struct txn *txn, const char *tenant, struct page_request page);

/* Returns the unfinished audits of all tenants, oldest first. */
struct list audit_store_unfinished(struct txn *txn);

/* Deletes up to `limit` audits that finished by `cutoff_ms`, and returns how many. */
size_t audit_store_prune(struct txn *txn, int64_t cutoff_ms, size_t limit);

#endif
