/* outages.h - what ended attempts say about their destinations, and what that means for their jobs.
 * Engine threads only; private to jobs/. */
#ifndef JOBS_RUNNER_OUTAGES_H
#define JOBS_RUNNER_OUTAGES_H

#include "core/jobs/jobs.h"

/* Before the verdicts of `attempts` are applied: updates the destinations' health, and marks each
 * failure that is part of an outage. Gives the ids of jobs for outages_wake. */
struct list outages_observe(struct jobs *jobs, struct txn *txn, const struct list *attempts);

/* After those jobs are saved: ends the backoff of the ones whose failures led up to an outage that
 * is now over. */
void outages_wake(struct jobs *jobs, struct txn *txn, const struct list *ids);

#endif
