/* lease_set.h - the jobs that a queue can lease right now, given its pause, rate and concurrency.
 * Workers that pull and bida's own handlers both lease through this. Engine threads only. */
#ifndef CORE_JOBS_LEASE_SET_H
#define CORE_JOBS_LEASE_SET_H

#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"

/* One commit leases about this many bytes of payload from a queue, and at least one job. */
#define LEASE_SET_MAX_BYTES (32 * MIB)

struct lease_set {
    struct jobs *jobs;
    struct txn *txn;
    const struct queue *queue;
    struct queue_row *row;
    size_t limit;          /* how many may be taken */
    size_t ordinary_limit; /* the same, leaving out the slots that are kept for urgent jobs */
    struct list due;       /* locked, in the order in which they go */
    size_t next;           /* an index into `due` */
    struct list taken;
    struct list not_leased; /* changed, but not leased: expired, skipped or blocked */
    struct map seen;        /* all of these, by id */
    size_t taken_bytes;
    int64_t new_id;
    bool may_have_more;
    bool has_only_locked;   /* jobs are due, but other transactions have locked them all */
    int64_t limit_delay_ms; /* the wait for the queue's rate or pause; set by lease_set_close */
};

static inline size_t job_leased_size(const struct job *job)
{
    return (size_t)(job->payload_size + job->inputs_size);
}

void lease_set_open(struct lease_set *set, struct jobs *jobs, struct txn *txn, const char *tenant,
                    const char *name, size_t wanted);

/* Returns the job that lease_set_take would lease, or NULL. */
const struct job *lease_set_peek(const struct lease_set *set);

/* Leases the next job, which must exist. Its payload is loaded by lease_set_load_payloads. */
struct job *lease_set_take(struct lease_set *set, int64_t lease_ms);

void lease_set_load_payloads(struct lease_set *set);

/* Adds a runner's locked jobs from waitlists, in queue order. Call it before any job is taken. */
void lease_set_add(struct lease_set *set, const struct list *blocked);

/* Makes such a job the next one, unless it has already been changed in this set. */
void lease_set_add_first(struct lease_set *set, struct job *blocked);

/* Frees the slots of the taken jobs that job_undo_start has restored. */
void lease_set_drop_unstarted(struct lease_set *set);

/* Saves the changed jobs. Returns how soon to try again if the queue is not signalled. */
int64_t lease_set_close(struct lease_set *set);

/* If the set is empty only because of locks, this lets a lease wait once, even though it has asked
 * for no wait. */
void lease_set_extend_wait(const struct lease_set *set, struct op *op);

#endif
