/* maintenance.h - background work on jobs, which no request asks for. The functions that take a
 * transaction are for engine threads, and the others for the thread that starts the server. */
#ifndef CORE_JOBS_MAINTENANCE_H
#define CORE_JOBS_MAINTENANCE_H

#include "core/jobs/jobs.h"

/* timers.c makes scheduled jobs due, ends leases that have run out and expires jobs that are past
 * their deadline. It sleeps until the earliest of those times. */

void timers_start(struct jobs *jobs);

/* Makes the timers run again no later than `at_ms`. */
void timers_wake_by(struct txn *txn, int64_t at_ms);

/* periodic.c runs recurring work, such as pruning. Each kind is one job that snoozes itself for
 * ever, so it runs once however many nodes there are. */

/* This tenant owns bida's periodic jobs. No token can have it. */
#define SYSTEM_TENANT "@system"

struct periodic_job {
    int64_t id;        /* of its job: a small number that no other has, and that never changes */
    const char *queue; /* a name that starts with "@", and that no other has */

    /* Does one slice of the work, and returns how long to wait before the next. */
    int64_t (*run)(void *context, struct txn *txn);
    void *context;
};

/* Call it before jobs_start. */
void periodic_add(struct jobs *jobs, struct periodic_job periodic);

/* Makes sure at start-up that each periodic job exists and is due now. */
void periodic_schedule(struct jobs *jobs, struct txn *txn);

/* prune.c deletes finished work, keys and logged actions once their retention has passed. */

/* One commit deletes this many rows of each kind, so that requests can run in between. */
#define PRUNE_SLICE 500

/* This is the periodic job's `run`. Its context is the struct jobs. */
int64_t prune_run(void *context, struct txn *txn);

/* Returns how long a periodic job that prunes should wait when it has found nothing more. */
int64_t prune_pause_ms(const struct job_settings *settings);

/* Prunes the first of some locked jobs, as many as suit one commit. Returns how many. */
size_t prune_some(struct jobs *jobs, struct txn *txn, const struct list *ended);

/* Deletes locked jobs and their keys now, whatever their state. */
void prune_erase(struct jobs *jobs, struct txn *txn, const struct list *erased);

/* lease_recovery.c undoes the leases of this transaction if its commit ends in doubt. No worker
 * gets such a job, but the store may have it as running. When its lease ran out, that would count
 * as an attempt whose outcome is unknown. */
void lease_recovery_watch(struct jobs *jobs, struct txn *txn, const struct list *leased);

#endif
