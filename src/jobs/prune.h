/* prune.h - deletes finished work, keys and logged actions once their retention has passed.
 * It is one job that snoozes itself for ever, so it runs once however many nodes there are. */
#ifndef JOBS_PRUNE_H
#define JOBS_PRUNE_H

#include "jobs/jobs.h"

/* Owns bida's own recurring jobs. No token can have this tenant. */
#define SYSTEM_TENANT "@system"

/* Its built-in queue. For the thread that starts the server. */
const struct queue *prune_queue(struct jobs *jobs);

/* At start-up: makes sure that the job exists, and has it run now. */
void prune_schedule(struct jobs *jobs, struct txn *txn);

#endif
