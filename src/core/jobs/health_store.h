/* health_store.h - the SQL of destinations' health, which all nodes share, and what must commit
 * with a change of it. Engine threads only. */
#ifndef JOBS_HEALTH_STORE_H
#define JOBS_HEALTH_STORE_H

#include "core/jobs/jobs.h"

/* A struct health for each of `destinations`, in order, without a lock. */
struct list health_store_read(struct txn *txn, const struct list *destinations);
struct health *health_store_read_one(struct txn *txn, const struct destination *destination);

struct health *health_store_lock(struct txn *txn, const struct destination *destination);

/* NULL if another transaction has it locked. A lane holds jobs that a report may be waiting for, so
 * it must not wait in turn. */
struct health *health_store_try_lock(struct txn *txn, const struct destination *destination);

void health_store_write(struct txn *txn, const struct health *health);

/* Writes it, logs a change from the state `before`, and has its alerts raised or ended. */
void health_store_save(const struct jobs *jobs, struct txn *txn,
                       const struct destination *destination, const struct health *health,
                       enum health_state before);

/* Deletes up to `limit` temporary destinations that have had no work for a day. Returns how many.
 */
size_t health_store_prune(struct txn *txn, size_t limit);

#endif
