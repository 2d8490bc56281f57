/* steps.h - the items of a batch that wait for each other (step.h). It is private to batches/. The
 * `read` function runs on the transport's thread, and the rest on an engine thread.
 *
 * A batch's steps change only under the lock of the batch, as it is settled. */
#ifndef BATCHES_STEPS_H
#define BATCHES_STEPS_H

#include "batches/batches.h"
#include "batches/step.h"
#include "core/jobs/draft.h"

struct audit_run;

/* step_store.c has their SQL. Results are in the transaction's arena. */

struct step_link {
    int64_t parent_id;
    int64_t child_id;
};

struct step_parents {
    int64_t id;
    const char *parents; /* a JSON object with the id of each by its name */
};

struct list step_store_fetch(struct txn *txn, struct db_args ids);
struct list step_store_of_batch(struct txn *txn, int64_t batch_id);

/* Maps the batch's steps that have these names by name. */
struct map step_store_named(struct txn *txn, int64_t batch_id, const struct list *names);

struct list step_store_links_from(struct txn *txn, struct db_args parent_ids);

/* Maps the struct step_parents of those steps that have any by id. */
struct map step_store_parents(struct txn *txn, struct db_args ids);

/* Returns the ids in a struct step_parents, which may be NULL. */
struct db_args step_parent_ids(struct arena *arena, const struct step_parents *row);

void step_store_insert(struct txn *txn, const struct list *steps, const struct list *links,
                       const struct list *parents);
void step_store_update(struct txn *txn, const struct list *steps);
void step_store_delete(struct txn *txn, int64_t batch_id);

/* new_steps.c checks and stores the steps among the items of one request. */

/* Reads `step` and `after`, and adds the item to `members->steps` if it has either. */
void new_steps_read(struct new_members *members, struct draft *draft, struct fields *item);

struct new_steps {
    const struct list *items;
    struct map by_name; /* of struct step: those that the batch has, and then also the new ones */
};

/* Refuses a name that is taken or unknown, a cycle, and too many steps. */
MUST_USE enum rc new_steps_check(struct new_steps *steps, struct txn *txn,
                                 const struct batch *batch, const struct new_members *members,
                                 struct err *err);

/* Refuses a step whose key is in use. Call it once the keys are resolved. */
MUST_USE enum rc new_steps_check_keys(const struct new_steps *steps, struct err *err);

void new_steps_store(struct new_steps *steps, struct txn *txn, struct batch *batch);

/* step_flow.c passes the end of a step on to those that wait for it. */

/* Adds to `changes` if this save or deletion of a job matters to its batch's steps. */
void step_flow_note_saving(struct list *changes, const struct job *job);
void step_flow_note_deleting(struct list *changes, const struct job *job);

/* Releases, skips and revives steps of a locked batch, and saves their jobs. */
void step_flow_apply(struct jobs *jobs, struct txn *txn, const struct batch *batch,
                     const struct list *changes);

/* step_queries.c shows steps to workers, to people and to the audit. */

/* The job engine calls these three (jobs.h). */
void steps_give_inputs(void *context, struct txn *txn, const struct list *leased);
int64_t steps_find_awaited(void *context, struct txn *txn, const struct job *job);
enum rc steps_check_retry(void *context, struct txn *txn, struct request *request,
                          const struct job *job, enum manual_change change);

void steps_audit(struct audit_run *run, const struct batch *batch);

extern const struct route step_routes[];

#endif
