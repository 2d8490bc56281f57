/* sequences.h - makes the jobs of a group run one at a time and in order, and likewise the jobs
 * that have one `unique` value. Engine threads only.
 *
 * A job joins its sequences when it comes due, and is blocked until it is first in each. It keeps
 * its place through retries, and leaves when it ends. A dead letter that holds up its group stays.
 * A job joins and leaves both its sequences at once, so two jobs never wait for each other.
 *
 * A transaction only notes these changes as it saves jobs, and applies them all before it leases.
 * Sequences are therefore locked after jobs, in one go and in the order of their names. */
#ifndef CORE_JOBS_SEQUENCES_H
#define CORE_JOBS_SEQUENCES_H

#include "core/jobs/jobs.h"

/* A transaction applies its changes once the operations of this stage have run. */
#define SEQUENCES_STAGE STAGE_TIMERS

static inline bool job_has_sequence(const struct job *job)
{
    return job->group != NULL || job->unique != NULL;
}

/* Call these before such a job is stored or deleted. The first may block the job. */
void sequences_note_saving(struct jobs *jobs, struct txn *txn, struct job *job);
void sequences_note_deleting(struct jobs *jobs, struct txn *txn, const struct job *job);

/* Applies the noted changes now, for an operation whose reply shows a job that has just joined. */
void sequences_apply(struct txn *txn);

/* Call it at start-up. It frees the groups that were held before their queue was set to continue.
 */
void sequences_end_holds(struct jobs *jobs, struct txn *txn);

/* Returns the id of the job that a blocked job is waiting for, or 0. */
int64_t sequences_find_blocker(struct txn *txn, const struct job *job);

#endif
