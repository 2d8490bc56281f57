/* runner.h - bida as the worker of one tenant's queue.
 *
 * A lane is an operation that never ends: in each turn it leases what the queue offers, hands that
 * to the queue's handler, and waits. The handler makes an attempt (attempt.h) of each job, or has
 * it wait for its destination. */
#ifndef JOBS_RUNNER_RUNNER_H
#define JOBS_RUNNER_RUNNER_H

#include <glib.h>
#include <stdatomic.h>

#include "core/jobs/jobs.h"

struct runner {
    struct jobs *jobs;
    const char *tenant;
    const struct queue *queue;
    atomic_bool is_retired;
    struct op op;

    /* Its operation's own. */
    size_t read_limit;      /* how many due jobs the next turn reads */
    size_t list_read_limit; /* the same for each waitlist */

    struct runner_step *step; /* the one that is running */
    struct circuit *circuit;  /* in that step, of the queue's own destination; may be NULL */

    /* Counts of the attempts in flight, by their destinations' names. */
    pthread_mutex_t in_flight_lock;
    GHashTable *in_flight;
};

/* On SQLite, ends the attempts that the last run left open; on a shared store they wait for their
 * leases to end. It then starts the timers and the handlers. `tenants` are those whose built-in
 * queues this node serves. */
MUST_USE enum rc jobs_start(struct jobs *jobs, const struct list *tenants, struct err *err);

/* After built-in queues or tenants have been added to a running server: starts their handlers. */
void jobs_renew_runners(struct jobs *jobs, const struct list *tenants);

/* The same for each tenant that has a lane of this queue. */
void jobs_signal_runners(const struct jobs *jobs, struct txn *txn, const struct queue *queue);

/* Removes a built-in queue. Its runners end once its jobs are done. */
void jobs_retire_builtin(struct jobs *jobs, const struct queue *queue);

void runner_fini(struct runner *runner);

#define STEP_MIN_JOBS 8
#define STEP_MAX_JOBS 1000

/* Runs one step. Returns how soon the next one is needed if the queue is not signalled. */
int64_t step_run(struct runner *runner, struct txn *txn);

/* Any thread. */
int64_t runner_in_flight(struct runner *runner, const struct destination *destination);
void runner_count_in_flight(struct runner *runner, const struct destination *destination,
                            int change);

/* Why a job cannot go now. */
struct wait_reason {
    const char *key; /* what it waits for; jobs with the same key share a waitlist */
    int64_t wait_ms; /* until that may change, unless an attempt ends first */

    /* Every job of the queue waits for the same. Unless that is an outage, they then stay in the
     * queue's own order, which costs no writes. */
    bool holds_all;

    bool is_outage;              /* so the job waits no longer than its `within` */
    const struct health *health; /* of an outage */
    bool wants_sample;           /* a job that has never failed could go, as a probe */
    bool is_idle;                /* nothing can change before `wait_ms` has passed */
};

/* In a handler's `start`: undoes the job's start, and has it wait. */
void runner_block(struct runner *runner, struct job *job, struct wait_reason reason);

/* Whether the job has come from the waitlist of this key. */
bool runner_job_waits_for(const struct runner *runner, const struct job *job, const char *key);

/* For queues that have a URL. */
extern const struct job_handler push_handler;

#endif
