/* batches.h - many jobs and messages that are counted, cancelled and retried as one. This header is
 * private to batches/. Its `read` functions run on the transport's thread, and those that take a
 * transaction on an engine thread.
 *
 * A member is an ordinary job with a batch's id. new_members.c adds members, counts.c counts their
 * changes, and batch.c derives the state. Callbacks or a walk through the members may follow. */
#ifndef BATCHES_BATCHES_H
#define BATCHES_BATCHES_H

#include "batches/batch.h"
#include "core/jobs/causes.h"
#include "core/jobs/jobs.h"
#include "core/jobs/store/job_store.h"
#include "messages/messages.h"

#define BATCH_KEY_SCOPE "@batches"

struct batches {
    const char *feature_name;
    struct jobs *jobs;
    const struct messages *messages;
    struct queue member_walk_queue;
};

/* store.c: the SQL of batches. Results are in the transaction's arena. To store a change, call
 * batch_counts_settle, which also does everything that must commit with it. */

/* These counters have each tenant's batches, by state. */
#define BATCH_COUNTS "batches"

struct list batch_store_fetch(struct txn *txn, struct db_args ids, enum db_locking locking);

/* NULL if the tenant has no such batch. */
struct batch *batch_store_find(struct txn *txn, const char *tenant, int64_t id,
                               enum db_locking locking);

/* Inserts a batch that was not read from the store, and otherwise writes what has changed. */
void batch_store_save(struct txn *txn, struct batch *batch);

/* NULL and 0 match anything. */
struct batch_filter {
    const char *tenant;
    const char *name;
    enum batch_state state;
};

void batch_store_collect(struct txn *txn, struct page *page, const struct batch_filter *filter);

/* Locks up to `limit` batches that ended by `cutoff_ms` and have only kept members left. */
struct list batch_store_prunable(struct txn *txn, int64_t cutoff_ms, size_t limit);

/* Deletes their callbacks too. */
void batch_store_delete(struct txn *txn, const struct list *batches);

/* Callbacks have their own row, or each change of the counts would rewrite their payloads. */
struct callbacks {
    int64_t id;
    const char *queues[CALLBACK_COUNT]; /* NULL where there is none */
    struct slice payloads[CALLBACK_COUNT];
    int64_t job_ids[CALLBACK_COUNT]; /* reserved for the first job of each; 0 once that is made */
    struct slice batch_payload;      /* the batch's own, which is here for the same reason */
};

/* Stores nothing if the batch has neither a callback nor a payload. */
void callback_store_insert(struct txn *txn, int64_t batch_id, struct callbacks callbacks);

void callback_store_update(struct txn *txn, const struct callbacks *callbacks);

/* NULL if the batch has none. */
struct callbacks *callback_store_find(struct txn *txn, int64_t batch_id);

/* counts.c updates each batch's counts in the same commit as its members' changes.
 *
 * A transaction notes the changes in memory, and settles the batches last. A batch's row, which
 * every worker needs, is therefore locked after the jobs, once in a commit and only briefly. */

/* The job engine calls these (jobs.h). Their context is the struct batches. */
void batch_counts_note_saving(void *context, struct txn *txn, struct job *job);
void batch_counts_note_deleting(void *context, struct txn *txn, const struct job *job);
struct map batch_counts_holds(void *context, struct txn *txn, const struct list *jobs);

/* Makes the batch's walk advance by one slice when the batch is settled. */
void batch_counts_request_slice(struct batches *batches, struct txn *txn, int64_t batch_id);

/* Settles a batch that is locked or new: applies the noted changes, begins a new walk, queues the
 * callbacks that are due and stores the batch. Changed members must be saved first. */
void batch_counts_settle(struct batches *batches, struct txn *txn, struct batch *batch);

/* callbacks.c makes the jobs by which a batch reports: `then`, `catch` and `finally`. */

struct callbacks callbacks_read(struct fields *body);

/* Makes sure that their queues exist. False if that is refused. */
MUST_USE bool callbacks_use_queues(struct jobs *jobs, struct txn *txn, const char *tenant,
                                   const struct callbacks *callbacks, struct err *err);

/* Queues the batch's callbacks that are in `due`, which comes from batch_advance. `failed` is the
 * member that a `catch` reports, or NULL. */
void callbacks_make(struct jobs *jobs, struct txn *txn, const struct batch *batch, unsigned due,
                    struct job *failed);

/* failures.c counts the failed and stuck members of each batch by cause, so that listing the causes
 * of a million failures reads one row for each cause. It stores only hashes of errors, and reads
 * the text from one member of each cause. */

/* What a transaction has changed among one batch's failures. Start with all zeros. */
struct failure_changes {
    struct list list;
    struct map by_id;
};

/* Notes that a member is saved or deleted. `before` is NULL if it is new, `after` if it is gone. */
void failures_note(struct txn *txn, struct failure_changes *changes, const struct job *before,
                   const struct job *after);

/* The batch must be locked. */
void failures_save(struct txn *txn, const struct failure_changes *changes);

/* The most common cause comes first. */
struct causes failures_list_causes(struct txn *txn, int64_t batch_id);

/* member_walk.c applies a batch's cancellation or retry to its members, one slice in each commit,
 * so that requests can run in between. A job drives it, so it survives a restart. A cancellation
 * takes effect before the walk ends, because no member of a cancelled batch is leased. */

void member_walk_init(struct batches *batches);

/* Changes the next members of a locked batch, and advances or ends its walk. */
void member_walk_slice(struct batches *batches, struct txn *txn, struct batch *batch);

/* Queues the job that does the rest of a new walk. */
void member_walk_schedule(struct batches *batches, struct txn *txn, struct batch *batch);

/* new_members.c adds the jobs and messages of one request to a batch. */

struct new_members {
    enum batch_content content;
    const char *queue;    /* may be NULL */
    struct list jobs;     /* of struct draft */
    struct list messages; /* of struct message_draft */
    struct list steps;    /* those of both that are steps; steps.h */
};

/* Reads `queue`, `jobs` and `messages`. The request's own key must have been read. */
void new_members_read(struct new_members *members, struct request *request, struct fields *body);

/* Stores the items whose keys are new as members, and returns how many. If it refuses the request,
 * it stores none. The caller then settles the batch, which is locked or new. */
int64_t new_members_add(struct batches *batches, struct txn *txn, struct request *request,
                        struct batch *batch, const struct new_members *members);

/* rounds.c decides when a person may open a batch's next round. */

/* Refuses while a cancellation or a retry has yet to take its full effect. */
MUST_USE enum rc rounds_check(struct txn *txn, const struct batch *batch, struct err *err);

/* The job engine calls these when a person retries one member by its own route. */
enum rc rounds_check_member(void *context, struct txn *txn, struct request *request,
                            const struct job *job, enum manual_change change);
void rounds_open_for_member(void *context, struct txn *txn, const struct request *request,
                            const struct job *job, const char *reason);

/* view.c writes a batch as the API shows it. Any thread may call it. */

void batch_view_put(struct buf *out, const struct batch *batch, bool is_masked);

/* Does the same, but the caller adds members of its own and then ends the object. */
void batch_view_put_unclosed(struct buf *out, const struct batch *batch, bool is_masked);

/* Each file of routes has one table. The context of the routes is the struct batches. */

extern const struct route batch_post_routes[];
extern const struct route batch_query_routes[];
extern const struct route batch_manage_routes[];

/* Finds the batch whose id is in the path. If there is none, it refuses the request. */
struct batch *route_find_batch(struct txn *txn, struct request *request, enum db_locking locking);

/* prune.c is a periodic job that deletes old batches, with their steps. */
int64_t batches_prune(void *context, struct txn *txn);

void batches_audit(void *context, struct audit_run *run);

#endif
