/* lease_recovery.h - takes back leases whose commit is in doubt. Nobody is given such a job, but
 * the store may have it as running, and when the lease ran out that would count as an attempt whose
 * outcome is unknown. Engine threads only; private to jobs/. */
#ifndef JOBS_LEASE_RECOVERY_H
#define JOBS_LEASE_RECOVERY_H

#include "core/jobs/jobs.h"

/* The jobs have been leased in this transaction. */
void lease_recovery_watch(struct jobs *jobs, struct txn *txn, const struct list *leased);

#endif
