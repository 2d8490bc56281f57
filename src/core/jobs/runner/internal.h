/* internal.h - what the files of this folder give each other. */
#ifndef JOBS_RUNNER_INTERNAL_H
#define JOBS_RUNNER_INTERNAL_H

#include "core/jobs/jobs.h"
#include "core/jobs/runner/circuit.h"

/* step.c: one turn of a lane. It offers the handler the due jobs and the first of each waitlist,
 * as one queue in order of priority. Engine threads only; private to jobs/. */

#define STEP_FEWEST_JOBS 8
#define STEP_MOST_JOBS 1000

/* Returns how soon the next is needed, if the queue's topic is not signalled. */
int64_t step_run(struct runner *runner, struct txn *txn);

/* While the handler runs: the circuit of the queue's own destination, or NULL if it has none. */
const struct circuit *step_circuit(const struct runner_step *step);

/* outages.c: what ended attempts say about their destinations, and what that means for their jobs.
 * Engine threads only; private to jobs/. */

/* Before the verdicts of `attempts` are applied: updates the destinations' health, and marks each
 * failure that is part of an outage. Gives the ids of jobs for outages_wake. */
struct list outages_observe(struct jobs *jobs, struct txn *txn, const struct list *attempts);

/* After those jobs are saved: ends the backoff of the ones whose failures led up to an outage that
 * is now over. */
void outages_wake(struct jobs *jobs, struct txn *txn, const struct list *ids);

#endif
