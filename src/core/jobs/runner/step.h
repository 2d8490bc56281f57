/* step.h - one turn of a lane. It offers the handler the due jobs and the first of each waitlist,
 * as one queue in order of priority. Engine threads only; private to jobs/. */
#ifndef JOBS_RUNNER_STEP_H
#define JOBS_RUNNER_STEP_H

#include "core/jobs/runner/circuit.h"

#define STEP_FEWEST_JOBS 8
#define STEP_MOST_JOBS 1000

/* Returns how soon the next is needed, if the queue's topic is not signalled. */
int64_t step_run(struct runner *runner, struct txn *txn);

/* While the handler runs: the circuit of the queue's own destination, or NULL if it has none. */
const struct circuit *step_circuit(const struct runner_step *step);

#endif
