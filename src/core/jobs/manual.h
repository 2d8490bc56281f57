/* manual.h - retries and cancellations that a person asks for, of jobs and of the records that jobs
 * carry. Each change records who and why, in the job and in the log of actions. The `read`
 * functions run on the transport's thread, and the rest on an engine thread. */
#ifndef CORE_JOBS_MANUAL_H
#define CORE_JOBS_MANUAL_H

#include "core/jobs/jobs.h"

#define NO_DELAY_GIVEN (-1)

struct retry_options {
    const char *reason; /* may be NULL */
    int64_t delay_ms;   /* or NO_DELAY_GIVEN */
};

/* Returns the field `delay`, or NO_DELAY_GIVEN. */
int64_t manual_read_delay(struct fields *body);

/* Call it before manual_retry. It refuses the request if the job's batch does not allow a retry.
 * `is_confirmed` is the request's `idempotency_checked`. */
MUST_USE enum rc manual_check_retry(const struct jobs *jobs, struct txn *txn,
                                    struct request *request, const struct job *job,
                                    const char *reason, bool is_confirmed);

/* What an edit has replaced in one field. */
struct replaced {
    const char *field;
    struct slice old; /* absent if it may not be kept */
    struct slice new_value;
};

/* Call it before manual_retry, which stores the job. `fields` is a list of struct replaced. */
void manual_record_edit(struct txn *txn, const struct request *request, struct job *job,
                        const char *collection, struct list fields);

/* `job` is locked, and job_can_move allows the change. `collection` is "jobs" or "messages". */
void manual_retry(struct jobs *jobs, struct txn *txn, const struct request *request,
                  struct job *job, const char *collection, struct retry_options options);
void manual_cancel(struct jobs *jobs, struct txn *txn, const struct request *request,
                   struct job *job, const char *collection, const char *reason);

/* Which dead letters a bulk retry covers. It leaves those of a batch to the batch's own retry. */
struct bulk_scope {
    struct jobs *jobs;
    struct list queues;
    const char *subject;       /* for the log of actions */
    unsigned classes_if_named; /* a bit for each class that is left alone unless it is asked for */
    int skipped_flags;
    const char *name; /* of the jobs; NULL covers all */
};

/* Reads `reason`, `class`, `error`, `since` and `dry_run`, as the input of bulk_retry_kind. */
void bulk_retry_read(struct request *request, struct fields *body, struct bulk_scope scope);

/* It commits one slice at a time, and answers with the count when all are done. */
extern const struct op_kind bulk_retry_kind;

/* Refuses a retry in a batch unless it has a reason and says that a second run is harmless. */
enum rc manual_check_confirmed(const char *reason, bool is_confirmed, struct err *err);

#endif
