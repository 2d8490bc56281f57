/* circuit.h - a destination as one step of a runner sees it: whether it takes a job now, given its
 * health, its rate and what is in flight. Engine threads only. */
#ifndef CORE_JOBS_RUNNER_CIRCUIT_H
#define CORE_JOBS_RUNNER_CIRCUIT_H

#include "core/jobs/runner/runner.h"

struct circuit {
    const struct destination *destination;
    struct txn *txn;
    struct health *health;
    int64_t in_flight;
    int64_t urgent_priority; /* as its queue has it; -1 if no job is urgent */
    bool is_locked;
    bool is_changed;
};

/* Returns a circuit for each of `destinations`, in order. They must all be different. */
struct list circuits_open(struct runner *runner, struct txn *txn, const struct list *destinations);

/* Stores the probes and the rates that were spent. */
void circuits_close(const struct list *circuits);

/* Returns why jobs must wait for a destination that is not up. The caller sets the key. */
struct wait_reason circuit_while_down(const struct circuit *circuit);

/* In the remaining functions, `job` has just been started. */

/* Whether the destination is not up, and would take the job as a probe. */
bool circuit_may_probe(const struct circuit *circuit, const struct job *job);

/* Whether the job may go now. If not, it fills in `reason`, except for the key. */
bool circuit_admits(struct circuit *circuit, const struct job *job, struct wait_reason *reason);

/* Counts an admitted job against the rate, the probes and the attempts in flight. */
void circuit_pass(struct circuit *circuit, const struct job *job);

#endif
