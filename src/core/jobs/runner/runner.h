/* runner.h - bida as the worker of one tenant's queue. The functions that start and stop runners
 * are for the main thread, and the rest for engine threads.
 *
 * A runner is an operation that never ends. In each step it leases the due jobs and the first jobs
 * of each waitlist, by priority, and passes them to the queue's handler. */
#ifndef CORE_JOBS_RUNNER_RUNNER_H
#define CORE_JOBS_RUNNER_RUNNER_H

#include <glib.h>
#include <stdatomic.h>

#include "core/jobs/jobs.h"

struct runner {
    struct jobs *jobs;
    const char *tenant;
    const struct queue *queue;
    atomic_bool is_retired;
    struct op op;

    /* Only the runner's operation uses these. */
    size_t read_limit;      /* how many due jobs the next step reads */
    size_t list_read_limit; /* the same for each waitlist */

    struct runner_step *step; /* the one that is running */
    struct circuit *circuit;  /* in that step, of the queue's own destination; may be NULL */

    /* Counts of the attempts in flight, by their destinations' names. */
    pthread_mutex_t in_flight_lock;
    GHashTable *in_flight;
};

/* Sets the store's clock. Call it before any operation that stores a time. */
MUST_USE enum rc jobs_check_clock(struct jobs *jobs, struct err *err);

/* Starts the timers and the runners. On SQLite it first ends the attempts that the last run left
 * open. `tenants` are those whose built-in queues this node serves. */
MUST_USE enum rc jobs_start(struct jobs *jobs, const struct list *tenants, struct err *err);

/* Starts the runners for built-in queues or tenants that were added to a running server. */
void jobs_renew_runners(struct jobs *jobs, const struct list *tenants);

/* Wakes every tenant's runner of this queue. */
void jobs_signal_runners(const struct jobs *jobs, struct txn *txn, const struct queue *queue);

/* Removes a built-in queue. Its runners end once its jobs are done. */
void jobs_retire_builtin(struct jobs *jobs, const struct queue *queue);

void runner_fini(struct runner *runner);

#define STEP_MIN_JOBS 8
#define STEP_MAX_JOBS 1000

/* Runs one step. Returns how soon the next one is needed if the queue is not signalled. */
int64_t step_run(struct runner *runner, struct txn *txn);

/* Any thread may call these two. */
int64_t runner_in_flight(struct runner *runner, const struct destination *destination);
void runner_count_in_flight(struct runner *runner, const struct destination *destination,
                            int change);

/* Why a job cannot go now. */
struct wait_reason {
    const char *key; /* what it waits for; jobs with the same key share a waitlist */
    int64_t wait_ms; /* how long until that may change, unless an attempt ends first */

    /* Every job of the queue waits for the same thing. Unless that is an outage, the jobs stay in
     * the queue's own order, which costs no writes. */
    bool blocks_queue;

    bool is_outage;              /* if so, the job waits no longer than its `within` */
    const struct health *health; /* of an outage */
    bool wants_sample;           /* a job that has never failed could go, as a probe */
    bool is_idle;                /* nothing can change before `wait_ms` has passed */
};

/* Call it in a handler's `start`. It undoes the job's start, and makes the job wait. */
void runner_block(struct runner *runner, struct job *job, struct wait_reason reason);

/* Whether the job has come from the waitlist of this key. */
bool runner_job_waits_for(const struct runner *runner, const struct job *job, const char *key);

/* This is the handler of queues that have a URL. */
extern const struct job_handler push_handler;

#endif
