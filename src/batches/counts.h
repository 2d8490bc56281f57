/* counts.h - keeps each batch's counts in the same commit as its members' changes.
 * Engine threads only.
 *
 * A transaction notes the changes in memory, and settles the batches last. So a batch's row, which
 * every worker needs, is locked after the jobs, once a commit and only briefly. */
#ifndef BATCHES_COUNTS_H
#define BATCHES_COUNTS_H

#include "batches/batch.h"
#include "batches/batches.h"

/* Hooks of jobs/members.h. Their context is the struct batches. */
void batch_counts_note_saving(void *context, struct txn *txn, struct job *job);
void batch_counts_note_deleting(void *context, struct txn *txn, const struct job *job);
struct map batch_counts_cancellers(void *context, struct txn *txn, const struct list *jobs);

/* Has the batch's sweep go on by a slice when the batch is settled. */
void batch_counts_ask_for_slice(struct batches *batches, struct txn *txn, int64_t batch_id);

/* Settles now a batch that is locked or new: brings in what has been noted, begins a new sweep,
 * queues the callbacks that are due and stores it. The caller holds none of its members unsaved. */
void batch_counts_settle(struct batches *batches, struct txn *txn, struct batch *batch);

#endif
