/* counters.h - counts that are kept instead of counted. Engine threads only.
 *
 * A transaction gathers its changes in memory and writes them last, to rows that no other
 * connection writes, so counts are exact and nobody waits for them. Readers add the rows up. */
#ifndef ENGINE_COUNTERS_H
#define ENGINE_COUNTERS_H

#include "core/engine/txn.h"

#define COUNTER_STATES 12

/* The counts of one subject, such as the jobs of one queue, by state. */
struct counts {
    const char *kind;
    const char *tenant;
    const char *subject;
    int64_t of[COUNTER_STATES];
};

/* This transaction's changes to a subject's counts, for the caller to add to. The names must last
 * as long as the transaction. */
struct counts *counters_change(struct txn *txn, const char *kind, const char *tenant,
                               const char *subject);

/* One subject's counts, with this transaction's changes. */
struct counts counters_read(struct txn *txn, const char *kind, const char *tenant,
                            const char *subject);

/* The stored counts of every subject of a tenant, or of all tenants if it is NULL, by name. */
struct list counters_list(struct txn *txn, const char *kind, const char *tenant);

/* For the engine, just before the commit. */
void counters_write(struct txn *txn);

#endif
