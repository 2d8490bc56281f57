/* batches.h - many jobs or messages that are counted, cancelled and retried as one. Private to
 * batches/. */
#ifndef BATCHES_BATCHES_H
#define BATCHES_BATCHES_H

#include "batches/batch.h"
#include "core/api/page.h"
#include "core/jobs/causes.h"
#include "core/jobs/jobs.h"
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

/* The kind of the counters that have each tenant's batches, by state. */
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

/* Locks up to `limit` that ended by `cutoff_ms` and have no member left. */
struct list batch_store_prunable(struct txn *txn, int64_t cutoff_ms, size_t limit);

/* With their callbacks. */
void batch_store_delete(struct txn *txn, const struct list *batches);

/* They have a row of their own, or each change of the counts would write their payloads again. */
struct callbacks {
    int64_t id;
    const char *queues[CALLBACK_COUNT]; /* NULL where there is none */
    struct slice payloads[CALLBACK_COUNT];
};

/* Stores nothing if the batch has no callback. */
void callback_store_insert(struct txn *txn, int64_t batch_id, struct callbacks callbacks);

/* NULL if the batch has none. */
struct callbacks *callback_store_find(struct txn *txn, int64_t batch_id);

/* counts.c: keeps each batch's counts in the same commit as its members' changes.
 * Engine threads only.
 *
 * A transaction notes the changes in memory, and settles the batches last. So a batch's row, which
 * every worker needs, is locked after the jobs, once a commit and only briefly. */

/* Hooks of jobs/members.h. Their context is the struct batches. */
void batch_counts_note_saving(void *context, struct txn *txn, struct job *job);
void batch_counts_note_deleting(void *context, struct txn *txn, const struct job *job);
struct map batch_counts_cancellers(void *context, struct txn *txn, const struct list *jobs);

/* Has the batch's sweep go on by a slice when the batch is settled. */
void batch_counts_request_slice(struct batches *batches, struct txn *txn, int64_t batch_id);

/* Settles now a batch that is locked or new: brings in what has been noted, begins a new sweep,
 * queues the callbacks that are due and stores it. The caller holds none of its members unsaved. */
void batch_counts_settle(struct batches *batches, struct txn *txn, struct batch *batch);

/* callbacks.c: `then`, `catch` and `finally`: the jobs by which a batch reports. */

/* Where the request is read. */
struct callbacks callbacks_read(struct fields *body);

/* Makes sure that their queues exist. False if that is refused. */
MUST_USE bool callbacks_use_queues(struct jobs *jobs, struct txn *txn, const char *tenant,
                                   const struct callbacks *callbacks, struct err *err);

/* Queues those of `due`, from batch_advance, that the batch has. `failed` is the member that a
 * catch tells of, or NULL. */
void callbacks_make(struct jobs *jobs, struct txn *txn, const struct batch *batch, unsigned due,
                    struct job *failed);

/* failures.c: the failed and stuck members of each batch, counted by cause as they come and go, so
 * that listing the causes of a million failures reads one row for each cause. Engine threads only.
 *
 * No error's text is stored here, only hashes. The text is read from one member of each cause. */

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

/* The commonest first. */
struct causes failures_list_causes(struct txn *txn, int64_t batch_id);

/* member_walk.c: carries a batch's cancellation or retry to its members, a slice for each commit,
 * so that requests get their turn. A job drives it, so it survives a restart. Engine threads only.
 *
 * A cancellation need not wait for it: no member of a cancelled batch is leased. */

/* For the thread that starts the server. */
void member_walk_init(struct batches *batches);

/* The batch is locked. Changes the next members, and moves its sweep on or ends it. */
void member_walk_slice(struct batches *batches, struct txn *txn, struct batch *batch);

/* Queues the job for the rest of a new sweep. */
void member_walk_schedule(struct batches *batches, struct txn *txn, struct batch *batch);

/* new_members.c: the jobs or messages that one request adds to a batch.
 * part_read runs where the request is read; part_add on an engine thread. */

struct new_members {
    enum batch_content content;
    const char *queue;  /* may be NULL */
    struct list drafts; /* of struct draft, or of struct message_draft */
};

/* Reads `queue` with `jobs`, or `messages`. The request's own key must have been read. */
void new_members_read(struct new_members *members, struct request *request, struct fields *body);

/* Stores the items whose keys are new, as members, and returns how many. Or else it refuses the
 * request and stores none. The caller then settles the batch, which is locked or new. */
int64_t new_members_add(struct batches *batches, struct txn *txn, struct request *request,
                        struct batch *batch, const struct new_members *members);

/* rounds.c: when a person may open a batch's next round. Engine threads only. */

/* Refuses while a cancellation or a retry has yet to take its full effect. */
MUST_USE enum rc rounds_check(struct txn *txn, const struct batch *batch, struct err *err);

/* Hooks of jobs/members.h, for the retry of one member by its own route. */
enum rc rounds_check_member(void *context, struct txn *txn, struct request *request,
                            const struct job *job, enum manual_change change);
void rounds_open_for_member(void *context, struct txn *txn, const struct request *request,
                            const struct job *job, const char *reason);

/* view.c: a batch as the API shows it. Pure; any thread. */

void batch_view_put(struct buf *out, const struct batch *batch, bool is_masked);

/* The same, but the caller adds members of its own and then ends the object. */
void batch_view_put_unclosed(struct buf *out, const struct batch *batch, bool is_masked);

/* The API of batches, one table for each file. Their context is the struct batches.
 * Private to batches/. */

extern const struct route batch_post_routes[];
extern const struct route batch_query_routes[];
extern const struct route batch_manage_routes[];

/* The batch whose {id} is in the path. If the caller has none, refuses and returns NULL. */
struct batch *route_find_batch(struct txn *txn, struct request *request, enum db_locking locking);

void batches_audit(void *context, struct audit_run *run);

#endif
