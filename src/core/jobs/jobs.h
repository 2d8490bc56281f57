/* jobs.h - the job engine as other features see it.
 *
 * Features add their built-in queues and observers in `init`, and the main thread may change the
 * built-in queues later. The functions that take a transaction are for engine threads. */
#ifndef CORE_JOBS_JOBS_H
#define CORE_JOBS_JOBS_H

#include "core/engine/store_clock.h"
#include "core/jobs/rules/job.h"
#include "core/jobs/settings.h"
#include "core/jobs/worker_registry.h"
#include "core/node/node.h"

#define TENANT_MAX_QUEUES 10000

/* How long a node assumes that a queue is still stored. Another node may delete it. */
#define QUEUE_CACHE_MS 500

/* Each queue has these counters: of jobs by state, and of ended attempts by class. */
#define JOB_COUNTS "jobs"
#define ATTEMPT_COUNTS "attempts"

/* These follow the states in JOB_COUNTS. The last three are kept only for users' queues. */
enum {
    COUNT_OF_POLICY_FAILURES = JOB_STATE_COUNT, /* among the failed */
    COUNT_OF_DELAYED,                           /* waiting, and not due */
    COUNT_OF_URGENT,                            /* due, and ahead of the default priority */
    COUNT_OF_BLOCKED,                           /* among the delayed */
};

/* This follows the classes in ATTEMPT_COUNTS: the worker deleted the job without a verdict. */
#define COUNT_OF_DELETED CLASS_COUNT

struct attempt;
struct counts;
struct runner;
struct queue_row;

/* How bida runs a queue's jobs itself. Each function gets the queue's handler_context. */
struct job_handler {
    const char *noun; /* what the log calls one of its jobs */

    /* The jobs have just been leased, with their payloads. The handler applies a rule of job.h to
     * each, waitlists it (runner.h) or makes an attempt (attempt.h). They are saved afterwards. */
    void (*start)(void *context, struct runner *runner, struct txn *txn,
                  const struct list *started);

    /* May be NULL. Whether an attempt was made under settings that have since been replaced, and so
     * says nothing of its destination. */
    bool (*is_stale)(void *context, const struct attempt *attempt);

    /* May be NULL. The attempts have ended, and the reports that came in time are saved. */
    void (*reported)(void *context, struct txn *txn, const struct list *attempts);

    /* The rest are for built-in queues whose jobs stand for records of another feature. */

    /* The jobs have reached a final state, or have left one. */
    void (*settled)(void *context, struct txn *txn, const struct list *settled);

    /* May be NULL. Returns those of the jobs that a bulk retry may start again. */
    struct list (*admit_retries)(void *context, struct txn *txn, const struct list *wanted,
                                 bool is_dry_run);

    /* The jobs are being deleted. */
    void (*pruned)(void *context, struct txn *txn, const struct list *pruned);

    /* The scope of the jobs' idempotency keys, and the state that a key keeps after pruning. */
    const char *key_scope;
    const char *(*state_name)(const struct job *job);
};

enum manual_change {
    MANUAL_RETRY,
    MANUAL_EDIT,
    MANUAL_CANCEL,
};

/* What another feature wants to know of jobs, on engine threads. Any function may be NULL. Each
 * gets `context`, and jobs that are locked. */
struct job_observer {
    void *context;

    /* These are called before any job is stored or deleted. */
    void (*saving)(void *context, struct txn *txn, struct job *job);
    void (*deleting)(void *context, struct txn *txn, const struct job *job);

    /* The job waits for a date, and has got a new run_at because the date has stepped. */
    void (*following_date)(void *context, struct txn *txn, const struct job *job);

    /* The jobs have been leased. The observer gives the steps among them their inputs. */
    void (*leasing)(void *context, struct txn *txn, const struct list *leased);

    /* Returns the id of a step that a blocked job is waiting for. */
    int64_t (*find_awaited_step)(void *context, struct txn *txn, const struct job *job);

    /* Jobs of the same group as `job` wait behind a dead letter. If its id is 0, they no longer do.
     */
    void (*group_held)(void *context, struct txn *txn, const struct job *job,
                       int64_t dead_letter_id);

    /* A person asks to change one job. The observer may refuse the request. */
    enum rc (*check_manual)(void *context, struct txn *txn, struct request *request,
                            const struct job *job, enum manual_change change);

    /* A person retries one job. */
    void (*retrying)(void *context, struct txn *txn, const struct request *request,
                     const struct job *job, const char *reason);

    /* The health of a destination has changed, and it is down or has just come up. */
    void (*health_changed)(void *context, struct txn *txn, const struct destination *destination,
                           const struct health *health);
};

/* This says why the members of a batch must not start. */
struct batch_hold {
    const char *cancelled_by; /* If it is NULL, the batch is only paused. */
};

struct jobs {
    const char *feature_name;
    struct arena *arena;
    const struct job_settings *settings;
    struct engine *engine;
    struct outbound *outbound;
    const struct list *_Atomic builtin_queues; /* it is replaced, and never changed */
    bool is_paused;                            /* nothing is leased; set before jobs_start */
    struct list periodic_jobs;
    struct list runners;
    struct op timers;
    struct store_clock clock; /* the timers check it */
    bool is_following_date;   /* they have more dated jobs to move */
    struct list observers;
    struct worker_cache workers;

    /* Returns a batch_hold, by id, for each of the jobs' batches that is cancelled or paused. */
    struct map (*batch_holds)(void *batches, struct txn *txn, const struct list *jobs);
    void *batches;

    atomic_bool is_winding_down; /* the server is about to stop, so runners start nothing */
    atomic_int_fast64_t attempts_in_flight;

    pthread_mutex_t known_lock;
    struct map known_queues; /* a cache of those in the store; in an arena of its own */
    int64_t known_since_ms;  /* by the steady clock */
};

void jobs_observe(struct jobs *jobs, struct job_observer observer);

/* Asks each observer whether a person may do that. A refusal goes to the request. */
MUST_USE enum rc jobs_check_manual(const struct jobs *jobs, struct txn *txn,
                                   struct request *request, const struct job *job,
                                   enum manual_change change);

/* Adds a queue with a handler. If it names no tenant, each has it. It must outlive `jobs`. */
void jobs_add_builtin(struct jobs *jobs, const struct queue *queue);

/* Returns the queue's settings, or the defaults. It never returns NULL. */
const struct queue *jobs_queue(const struct jobs *jobs, const char *tenant, const char *name);

struct retry_policy jobs_policy(const struct jobs *jobs, struct txn *txn, const struct job *job);

/* Makes sure that the queue is in the store. False if that would be one too many. */
MUST_USE bool jobs_use_queue(struct jobs *jobs, struct txn *txn, const char *tenant,
                             const char *name, struct err *err);

/* Does the same and locks the row. Returns NULL if it is refused or the transaction has failed. */
struct queue_row *jobs_lock_queue(struct jobs *jobs, struct txn *txn, const char *tenant,
                                  const char *name, struct err *err);

/* The caller has locked `row`. */
void jobs_delete_queue(struct jobs *jobs, struct txn *txn, const struct queue_row *row);

/* Stores jobs that are new or that a rule has changed. Call it once for each time a job was read.
 * It also updates the counts, tells the handlers, queues the events and wakes those who wait. */
void jobs_save(struct jobs *jobs, struct txn *txn, const struct list *changed);

void jobs_save_one(struct jobs *jobs, struct txn *txn, struct job *job);

/* Loads the payloads of jobs that have just been leased, and the inputs of the steps among them. */
void jobs_load_work(const struct jobs *jobs, struct txn *txn, const struct list *leased);

/* Returns the jobs that a bulk retry may start again: their deadline has not passed, they are not
 * superseded, and their handler admits them. The jobs in `wanted` are locked and have ended. */
struct list jobs_admit_retries(const struct jobs *jobs, struct txn *txn, const struct list *wanted,
                               bool is_dry_run);

/* Adds a stored job to its queue's JOB_COUNTS, `times` times. */
void jobs_count(struct counts *counts, const struct job *job, int64_t times);

/* Makes a waiting job for bida itself, ready for jobs_save. `model` has its tenant, queue and
 * payload, and may have its priority, flags, reference, run_at and run_date.
 *
 * It may also have an id that was reserved earlier. A job that is made again after a restore then
 * has the same one, by which its handler knows it. */
struct job *jobs_make(struct txn *txn, struct job model, int64_t ttl_ms);

static inline struct moment moment_of(const struct txn *txn)
{
    return (struct moment){ txn->arena, txn->now_ms };
}

/* This key is signalled when the queue may have a job to lease. */
static inline uint64_t queue_wait_key(const char *tenant, const char *name)
{
    return txn_wait_key("queue", tenant, name);
}

/* This key stands for all of a tenant's own queues, as an operation can wait for only one key. */
static inline uint64_t any_queue_wait_key(const char *tenant)
{
    return queue_wait_key(tenant, "");
}

void jobs_signal_queue(struct txn *txn, const char *tenant, const char *name);

/* These two are for feature.c. */
void jobs_write_metrics(void *context, struct txn *txn, struct buf *out);
void jobs_audit(void *context, struct audit_run *run);

bool jobs_is_batch_cancelled(const struct jobs *jobs, struct txn *txn, const struct job *job);

#endif
