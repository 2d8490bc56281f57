/* periodic.h - work that bida does now and again, such as pruning. Each chore is one job that
 * snoozes itself for ever, so it runs once however many nodes there are. */
#ifndef JOBS_PERIODIC_H
#define JOBS_PERIODIC_H

#include "core/jobs/jobs.h"

/* Owns bida's own recurring jobs. No token can have this tenant. */
#define SYSTEM_TENANT "@system"

struct periodic_job {
    int64_t id; /* of its job: a small number that no other has, and that never changes */
    const char *queue;

    /* Does one slice of the work, and returns how long to wait before the next. */
    int64_t (*run)(void *context, struct txn *txn);
    void *context;
};

/* For the thread that starts the server, before jobs_start. */
void periodic_add(struct jobs *jobs, struct periodic_job periodic_job);

/* At start-up: makes sure that each chore's job exists, and has it run now. */
void periodic_schedule(struct jobs *jobs, struct txn *txn);

#endif
