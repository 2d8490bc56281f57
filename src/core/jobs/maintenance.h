/* maintenance.h - the work that keeps the jobs in order, with no request behind it. */
#ifndef JOBS_MAINTENANCE_H
#define JOBS_MAINTENANCE_H

#include "core/jobs/jobs.h"

/* timers.c: the operation that acts on time: it makes scheduled jobs due, ends leases that have
 * run out and expires jobs past their deadline. It sleeps until the earliest of those. */

/* Once, as the server starts. */
void timers_start(struct jobs *jobs);

/* On an engine thread: has the timers look again no later than `at_ms`. */
void timers_wake_by(struct txn *txn, int64_t at_ms);

/* periodic.c: work that bida does now and again, such as pruning. Each chore is one job that
 * snoozes itself for ever, so it runs once however many nodes there are. */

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
void periodic_add(struct jobs *jobs, struct periodic_job periodic);

/* At start-up: makes sure that each chore's job exists, and has it run now. */
void periodic_schedule(struct jobs *jobs, struct txn *txn);

/* prune.c: deletes finished work, keys and logged actions once their retention has passed. */

/* Rows of each kind that a chore deletes in one commit; requests get their turn between slices. */
#define PRUNE_SLICE 500

/* The chore. Its context is the struct jobs. */
int64_t prune_run(void *context, struct txn *txn);

/* How long a chore that prunes rests, when it has found no more. */
int64_t prune_pause_ms(const struct job_settings *settings);

/* On an engine thread: deletes locked jobs now, whatever their state, with their keys. */
void prune_erase(struct jobs *jobs, struct txn *txn, const struct list *erased);

/* lease_recovery.c: takes back leases whose commit is in doubt. Nobody is given such a job, but
 * the store may have it as running, and when the lease ran out that would count as an attempt whose
 * outcome is unknown. Engine threads only; private to jobs/. */

/* The jobs have been leased in this transaction. */
void lease_recovery_watch(struct jobs *jobs, struct txn *txn, const struct list *leased);

#endif
