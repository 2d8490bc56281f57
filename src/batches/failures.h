/* failures.h - the failed and stuck members of each batch, counted by cause as they come and go, so
 * that listing the causes of a million failures reads one row for each cause. Engine threads only.
 *
 * No error's text is stored here, only hashes. The text is read from one member of each cause. */
#ifndef BATCHES_FAILURES_H
#define BATCHES_FAILURES_H

#include "core/engine/txn.h"
#include "core/jobs/causes.h"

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

#endif
