/* counters.h - stored totals, which save counting the rows of a table. Engine threads only.
 *
 * A transaction collects its changes in memory and writes them last, to rows that no other
 * connection writes. The totals are exact, and nobody waits for a lock. Readers add the rows up. */
#ifndef CORE_ENGINE_COUNTERS_H
#define CORE_ENGINE_COUNTERS_H

#include "core/engine/txn.h"

#define COUNTER_STATES 12

/* These are the counts of one subject, such as the jobs of one queue, by state. */
struct counts {
    const char *kind;
    const char *tenant;
    const char *subject;
    int64_t of[COUNTER_STATES];
};

/* Returns this transaction's changes to a subject's counts, for the caller to add to. The three
 * names must last as long as the transaction. */
struct counts *counters_change(struct txn *txn, const char *kind, const char *tenant,
                               const char *subject);

/* Returns the counts of one subject, including this transaction's changes. */
struct counts counters_read(struct txn *txn, const char *kind, const char *tenant,
                            const char *subject);

/* Returns the stored counts of each subject, sorted by name. A NULL tenant means all tenants. */
struct list counters_list(struct txn *txn, const char *kind, const char *tenant);

/* The engine calls this just before the commit. */
void counters_write(struct txn *txn);

#endif
