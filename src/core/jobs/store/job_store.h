/* job_store.h - the SQL of jobs. Engine threads only. Results live in the transaction's
 * arena. To store a job's change, call jobs_save, which also does what must go with it. */
#ifndef JOBS_STORE_JOB_STORE_H
#define JOBS_STORE_JOB_STORE_H

#include "core/api/page.h"
#include "core/engine/txn.h"
#include "core/jobs/rules/job.h"

#define JOB_COLUMN(member, field, role) DB_COLUMN(struct job, member, field, role)

#define BLOCKED_IN_ORDER DB_BY_INDEX("bida_blocked_in_order")
#define WAITLISTS_BY_QUEUE DB_BY_INDEX("bida_waitlists_by_queue")

/* Whole jobs. `clauses` is what follows the table's name. */
struct list job_store_select(struct txn *txn, const char *clauses, struct db_args args);

struct list job_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking);

/* The same, by id. */
struct map job_store_by_id(struct txn *txn, struct db_args ids, enum db_locking locking);

/* NULL if the tenant has no such job. */
struct job *job_store_find(struct txn *txn, const char *tenant, int64_t id,
                           enum db_locking locking);

/* Fills in the payloads that were too large to be read with their jobs. */
void job_store_load_payloads(struct txn *txn, const struct list *jobs);

/* `payload` is JSON. The job must be saved afterwards. */
void job_store_replace_payload(struct txn *txn, struct job *job, struct slice payload);

void job_store_insert(struct txn *txn, const struct list *jobs);
void job_store_update(struct txn *txn, const struct list *jobs);
void job_store_delete(struct txn *txn, const struct list *jobs);

/* These four lock what they return, and pass over jobs that are locked already. */
struct list job_store_due(struct txn *txn, const char *tenant, const char *queue, size_t limit);
struct list job_store_due_urgent(struct txn *txn, const char *tenant, const char *queue,
                                 int64_t max_priority, size_t limit); /* in no order */

/* Those whose wake_at is no later than `until_ms`. */
struct list job_store_waking(struct txn *txn, enum job_state state, int64_t until_ms, size_t limit);

/* Those that had ended by then. A failed job that is owed is never among them. */
struct list job_store_prunable(struct txn *txn, enum job_state state, int64_t until_ms,
                               size_t limit);

/* The job that would be leased next, or NULL. */
struct job *job_store_first_due(struct txn *txn, const char *tenant, const char *queue);

/* These two lock what they return, and wait for that. */
struct list job_store_failed(struct txn *txn, const char *tenant, const char *queue,
                             int64_t after_id, size_t limit);
struct list job_store_running(struct txn *txn, const char *tenant, const char *queue);

/* The earliest wake_at of any job in the state, or UNLIMITED. */
int64_t job_store_next_wake(struct txn *txn, enum job_state state);

/* When the job that has been due for longest came due, and how long ago that is; or 0. They look at
 * the 100 most urgent priorities. */
int64_t job_store_oldest_due(struct txn *txn, const char *tenant, const char *queue);
int64_t job_store_oldest_due_age_ms(struct txn *txn, const char *tenant, const char *queue);

/* When the oldest job with `flag` that is waiting, running or failed was made; the present if there
 * is none. It steps over the queue's other jobs. */
int64_t job_store_oldest_undone(struct txn *txn, const char *tenant, const char *queue,
                                enum job_flag flag);

/* NULL and 0 match anything. */
struct job_filter {
    const char *tenant;
    const char *queue;
    const char *reference;
    enum job_state state;
    enum error_class class;
};

/* Puts on the page the jobs of the tenant's own queues that pass the filter. */
void jobs_search(struct txn *txn, struct page *page, const struct job_filter *filter);

/* A queue's dead letters in the order in which they failed or, if the filter's state is waiting,
 * its delayed jobs in the order in which they come due. No index has them by queue, so these step
 * over other queues'. The second passes over the members of batches, and waits for its locks. */
struct job *job_store_first_set_aside(struct txn *txn, const struct job_filter *filter);
struct list job_store_lock_set_aside(struct txn *txn, const struct job_filter *filter,
                                     size_t limit);

/* Jobs in `arena` with the filter's tenant and reference, in the order of their ids. They have only
 * their id, queue, state, flags and small_payload. */
struct list job_store_referring(struct txn *txn, struct arena *arena,
                                const struct job_filter *filter, int64_t after_id, size_t limit);

/* The jobs of a queue that have one outcome, in the order of their ids. */
struct queue_range {
    const char *tenant;
    const char *queue;
    enum job_state outcome;
    int64_t after_id;
};

/* Adds up to `limit` of them to `by_state`, and moves the range on. False after the last. */
bool job_store_count_queue(struct txn *txn, struct queue_range *range, int64_t limit,
                           int64_t by_state[JOB_STATE_COUNT]);

/* The members of a batch that have one standing, in the order of their ids. */
struct member_range {
    int64_t batch_id;
    enum member_status status;
    int64_t after_id;
};

struct db_args job_store_member_ids(struct txn *txn, struct member_range range, size_t limit);

/* Counts up to `limit`, and moves the range on. */
int64_t job_store_count_members(struct txn *txn, struct member_range *range, int64_t limit);

/* Locks those up to `last_id`, and passes over any that are locked already. */
struct list job_store_lock_members(struct txn *txn, struct member_range range, int64_t last_id);

/* These two read only the columns that tell how a job has ended. The results are in `arena`. */
struct list job_store_member_errors(struct txn *txn, struct arena *arena, struct member_range range,
                                    size_t limit);
struct map job_store_errors_by_id(struct txn *txn, struct arena *arena, struct db_args ids);

bool job_store_has_running_member(struct txn *txn, int64_t batch_id);

/* MEMBER_NONE and CLASS_NONE match any member. */
struct member_filter {
    enum member_status status;
    enum error_class class;
};

void jobs_search_members(struct txn *txn, struct page *page, const char *tenant, int64_t batch_id,
                         struct member_filter filter);

#endif
