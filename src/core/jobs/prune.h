/* prune.h - deletes finished work, keys and logged actions once their retention has passed. */
#ifndef JOBS_PRUNE_H
#define JOBS_PRUNE_H

#include "core/jobs/jobs.h"

/* Rows of each kind that a chore deletes in one commit; requests get their turn between slices. */
#define PRUNE_SLICE 500

/* The chore. Its context is the struct jobs. */
int64_t prune_run(void *context, struct txn *txn);

/* How long a chore that prunes rests, when it has found no more. */
int64_t prune_pause_ms(const struct job_settings *settings);

/* On an engine thread: deletes locked jobs now, whatever their state, with their keys. */
void prune_erase(struct jobs *jobs, struct txn *txn, const struct list *erased);

#endif
