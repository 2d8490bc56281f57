/* job_store.h - the SQL of jobs. Engine threads only. Results are in the transaction's arena. To
 * store a job's change, call jobs_save, which also does everything that must commit with it. */
#ifndef CORE_JOBS_STORE_JOB_STORE_H
#define CORE_JOBS_STORE_JOB_STORE_H

#include "core/api/page.h"
#include "core/engine/txn.h"
#include "core/jobs/rules/job.h"

#define JOB_COLUMN(member, field, role) DB_COLUMN(struct job, member, field, role)

#define BY_CLOCK DB_BY_INDEX("bida_jobs_by_clock")
#define BY_OUTCOME DB_BY_INDEX("bida_jobs_by_outcome")
#define BLOCKED_IN_ORDER DB_BY_INDEX("bida_blocked_in_order")
#define WAITLISTS_BY_QUEUE DB_BY_INDEX("bida_waitlists_by_queue")

/* This is added to the clock_at of a job that is kept for its batch, so pruning never meets it. */
#define KEPT_CLOCK_SHIFT (INT64_C(1) << 52)

/* Reads whole jobs. `clauses` is what follows the table's name. */
struct list job_store_select(struct txn *txn, const char *clauses, struct db_args args);

struct list job_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking);
struct map job_store_by_id(struct txn *txn, struct db_args ids, enum db_locking locking);

/* Locks jobs for a caller that holds a sequence, a batch or a later job. Whoever has one of them
 * locked may want that next, so this fails the transaction with RC_CONTENDED and does not wait. */
struct list job_store_lock_at_once(struct txn *txn, struct db_args ids);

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

/* result_store.c keeps results apart from their jobs. The last two are for job_store.c. */
void job_store_load_results(struct txn *txn, const struct list *jobs);

/* Maps ids to jobs that have only their id and result. */
struct map job_store_results_by_id(struct txn *txn, struct db_args ids);

void job_store_add_results(struct txn *txn, const struct list *updated);
void job_store_delete_results(struct txn *txn, const struct list *deleted);

/* tag_store.c has an index from each tag to its jobs. The first is for job_store.c. */
void job_store_write_tags(struct txn *txn, enum db_write how, const struct list *jobs);

/* Returns the ids of the jobs with the tag, highest first. */
struct db_args job_store_tagged(struct txn *txn, const char *tenant, const char *tag,
                                struct page_request page);

/* These three lock what they return, and skip jobs that are locked already. */
struct list job_store_due(struct txn *txn, const char *tenant, const char *queue, size_t limit);
struct list job_store_due_urgent(struct txn *txn, const char *tenant, const char *queue,
                                 int64_t max_priority, size_t limit); /* in no order */

/* Finds jobs whose clock_at is at most `until_ms`, except failed jobs that are owed. */
struct list job_store_by_clock(struct txn *txn, enum job_state state, int64_t until_ms,
                               size_t limit);

/* Returns the ids of the waiting jobs with a group that wake by then, in order. It locks nothing.
 */
struct db_args job_store_grouped_by_clock(struct txn *txn, int64_t until_ms, size_t limit);

/* Returns a queue's blocked jobs in the order of their ids. It has to read past the others. */
struct list job_store_blocked(struct txn *txn, const char *tenant, const char *queue,
                              int64_t after_id, size_t limit);

/* Locks the dead letters of a queue that hold up their groups. It has to read past the others. */
struct list job_store_holding_groups(struct txn *txn, const char *tenant, const char *queue);

/* Returns the job that would be leased next, or NULL. */
struct job *job_store_first_due(struct txn *txn, const char *tenant, const char *queue);

/* These two lock what they return, and wait for the locks. */
struct list job_store_failed(struct txn *txn, const char *tenant, const char *queue,
                             int64_t after_id, size_t limit);
struct list job_store_running(struct txn *txn, const char *tenant, const char *queue);

/* Returns the ids of the jobs that a worker is running. It reads past all others that run. */
struct db_args job_store_ids_of_worker(struct txn *txn, int64_t worker_id);

/* Returns the earliest wake_at of any job in the state, or UNLIMITED. */
int64_t job_store_next_wake(struct txn *txn, enum job_state state);

/* These return when the longest-waiting due job came due and how long ago that was, or 0 if there
 * is none. They search only the 100 most urgent priorities. */
int64_t job_store_oldest_due(struct txn *txn, const char *tenant, const char *queue);
int64_t job_store_oldest_due_age_ms(struct txn *txn, const char *tenant, const char *queue);

/* It takes no lock, and leaves out the jobs on waitlists. */
bool job_store_has_due(struct txn *txn, const char *tenant, const char *queue);

/* Returns when the oldest waiting, running or failed job with `flag` was made, or the present time
 * if there is none. It has to read past the queue's other jobs. */
int64_t job_store_oldest_unfinished(struct txn *txn, const char *tenant, const char *queue,
                                    enum job_flag flag);

/* NULL and 0 match anything. */
struct job_filter {
    const char *tenant;
    const char *queue;
    const char *reference;
    enum job_state state;
    enum error_class class;
    const char *name;
    const char *group;
    const char *key;
    const char *tag;
};

/* Puts on the page the jobs of the tenant's own queues that pass the filter. */
void jobs_search(struct txn *txn, struct page *page, const struct job_filter *filter);

/* These find a queue's dead letters in the order of failure or, if the filter's state is waiting,
 * its delayed jobs in the order of their times. No index has them by queue, so they read past other
 * queues' jobs. The second skips the members of batches, and waits for its locks. */
struct job *job_store_first_failed_or_delayed(struct txn *txn, const struct job_filter *filter);
struct list job_store_lock_failed_or_delayed(struct txn *txn, const struct job_filter *filter,
                                             size_t limit);

/* Returns the jobs with the filter's tenant and reference, in the order of their ids, in `arena`.
 * Only their id, queue, state, flags and small_payload are read. */
struct list job_store_by_reference(struct txn *txn, struct arena *arena,
                                   const struct job_filter *filter, int64_t after_id, size_t limit);

/* The jobs of a queue that have one outcome, in the order of their ids. */
struct queue_range {
    const char *tenant;
    const char *queue;
    enum job_state outcome;
    int64_t after_id;
};

/* Returns the ids of up to `limit` of them. */
struct db_args job_store_queue_ids(struct txn *txn, struct queue_range range, size_t limit);

/* Counts up to `limit` jobs in `by_state` and advances the range. Returns false after the last. */
bool job_store_count_queue(struct txn *txn, struct queue_range *range, int64_t limit,
                           int64_t by_state[JOB_STATE_COUNT]);

/* The members of a batch that have one status, in the order of their ids. */
struct member_range {
    int64_t batch_id;
    enum member_status status;
    int64_t after_id;
};

struct db_args job_store_member_ids(struct txn *txn, struct member_range range, size_t limit);

/* Counts up to `limit` members, and advances the range. */
int64_t job_store_count_members(struct txn *txn, struct member_range *range, int64_t limit);

/* Locks the members up to `last_id`, and skips any that are locked already. */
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
