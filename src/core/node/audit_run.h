/* audit_run.h - what the checks of one audit share: a view of the store, a throttle, and the
 * findings. Only the auditor's thread may call it.
 *
 * Each packet, queue or batch is checked in a snapshot of its own, so traffic can go on changing
 * it. Within a snapshot, rows are read in steps. */
#ifndef CORE_NODE_AUDIT_RUN_H
#define CORE_NODE_AUDIT_RUN_H

#include "core/engine/txn.h"

#define MAX_FINDINGS_KEPT 100

/* A result says how much an audit has checked, and what it has found. */
struct audit_result {
    int64_t packets;
    int64_t claims;
    int64_t queues;
    int64_t batches;
    int64_t finding_count;
    const char *findings; /* the first of them, as a JSON array */
};

struct audit_run {
    const char *tenant;
    struct txn txn; /* between audit_run_begin and audit_run_end */
    struct audit_result result;
    bool is_abandoned; /* it was cut short, so its result means nothing */

    /* Only audit_run.c uses these. */
    struct arena *arena;
    struct db *db; /* NULL if the store cannot be reached */
    const char *subject;
    struct buf findings;
    bool (*may_continue)(void *context);
    void *context;
    int64_t paused_at_ms;
};

void audit_run_init(struct audit_run *run, const char *store_url, const char *tenant,
                    bool (*may_continue)(void *context), void *context);
void audit_run_fini(struct audit_run *run);

/* Starts a snapshot. Findings are then about `subject`, which is written as in a path: packets/p1.
 * If it returns false, there is no snapshot to end, and the check should stop. */
MUST_USE bool audit_run_begin(struct audit_run *run, const char *subject);
void audit_run_end(struct audit_run *run);

/* Call it before each step. It sometimes pauses, and returns false if the check should stop. */
MUST_USE bool audit_run_may_continue(struct audit_run *run);

/* Records a finding, unless the snapshot has failed or was cut short, and so proves nothing. */
void audit_run_report(struct audit_run *run, const char *type, const char *format, ...)
    PRINTF_LIKE(3);

/* Use this in a report's format, in place of "%" PRId64, for an amount of money. */
#define AMOUNT AMOUNT_MARK "%" PRId64 AMOUNT_MARK
#define AMOUNT_MARK "\037"

/* Each reports a stored figure that differs from what the rows give. The second is for money. */
void audit_run_compare(struct audit_run *run, const char *type, const char *name, int64_t stored,
                       int64_t counted);

void audit_run_compare_amount(struct audit_run *run, const char *type, const char *name,
                              int64_t stored, int64_t counted);

/* Call it only once. The result lasts until audit_run_fini. */
struct audit_result audit_run_result(struct audit_run *run);

#endif
