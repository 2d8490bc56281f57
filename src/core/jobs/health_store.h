/* health_store.h - stores the health of destinations for all nodes. Engine threads only. */
#ifndef CORE_JOBS_HEALTH_STORE_H
#define CORE_JOBS_HEALTH_STORE_H

#include "core/jobs/jobs.h"

/* Returns a struct health for each of `destinations`, in order. It takes no lock. */
struct list health_store_read(struct txn *txn, const struct list *destinations);
struct health *health_store_read_one(struct txn *txn, const struct destination *destination);

struct health *health_store_lock(struct txn *txn, const struct destination *destination);

/* Returns NULL if another transaction has the lock. A runner must not wait for it, because the
 * runner has locked jobs that the other transaction may be waiting for. */
struct health *health_store_try_lock(struct txn *txn, const struct destination *destination);

void health_store_write(struct txn *txn, const struct health *health);

/* Writes the health, logs a change from the state `before`, and tells the observers. */
void health_store_save(const struct jobs *jobs, struct txn *txn,
                       const struct destination *destination, const struct health *health,
                       enum health_state before);

/* Deletes up to `limit` temporary destinations that were idle for a day, and returns how many. */
size_t health_store_prune(struct txn *txn, size_t limit);

#endif
