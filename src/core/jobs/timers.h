/* timers.h - the operation that acts on time: it makes scheduled jobs due, ends leases that have
 * run out and expires jobs past their deadline. It sleeps until the earliest of those. */
#ifndef JOBS_TIMERS_H
#define JOBS_TIMERS_H

#include "core/jobs/jobs.h"

/* Once, as the server starts. */
void timers_start(struct jobs *jobs);

/* On an engine thread: has the timers look again no later than `at_ms`. */
void timers_wake_by(struct txn *txn, int64_t at_ms);

#endif
