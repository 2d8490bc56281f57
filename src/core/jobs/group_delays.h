/* group_delays.h - keeps a group's order while the timers are behind. Engine threads only.
 *
 * A delayed job joins its group when the timers wake it, which can be after its time. A job that is
 * posted meanwhile must not pass it. So each delayed job with a group has a row here, and a job
 * whose group has an overdue row is left for the timers too. They wake jobs in order. */
#ifndef CORE_JOBS_GROUP_DELAYS_H
#define CORE_JOBS_GROUP_DELAYS_H

#include "core/jobs/jobs.h"

/* Call it before jobs are saved. It may make a job that is due wait for the timers. */
void group_delays_note_saving(struct txn *txn, const struct list *changed);

/* Call it when jobs are deleted. */
void group_delays_forget(struct txn *txn, const struct list *deleted);

#endif
