/* dated_jobs.h - the jobs that wait for a date, and not for a length of time. They move when the
 * date steps. Engine threads only. */
#ifndef CORE_JOBS_DATED_JOBS_H
#define CORE_JOBS_DATED_JOBS_H

#include "core/jobs/jobs.h"

/* Notes the date of each of the new jobs that has one. */
void dated_jobs_add(struct txn *txn, const struct list *inserted);

/* Moves some of the jobs whose time was worked out before the latest step, and returns whether
 * there may be more. The transaction must have checked the store's clock. */
bool dated_jobs_follow(struct jobs *jobs, struct txn *txn);

/* Forgets up to `limit` dates that have passed, and returns how many. */
size_t dated_jobs_prune(struct txn *txn, size_t limit);

#endif
