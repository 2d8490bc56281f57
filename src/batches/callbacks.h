/* callbacks.h - `then`, `catch` and `finally`: the jobs by which a batch reports. */
#ifndef BATCHES_CALLBACKS_H
#define BATCHES_CALLBACKS_H

#include "batches/store.h"
#include "core/jobs/jobs.h"

#define CALLBACK_MAX_PAYLOAD (64 * KIB)

/* Where the request is read. */
struct callbacks callbacks_read(struct fields *body);

/* The rest are for an engine thread. */

/* Makes sure that their queues exist. False if that is refused. */
MUST_USE bool callbacks_use_queues(struct jobs *jobs, struct txn *txn, const char *tenant,
                                   const struct callbacks *callbacks, struct err *err);

void callbacks_keep(struct txn *txn, const struct batch *batch, struct callbacks callbacks);

/* Queues those of `due`, from batch_advance, that the batch has. `failed` is the member that a
 * catch tells of, or NULL. */
void callbacks_make(struct jobs *jobs, struct txn *txn, const struct batch *batch, unsigned due,
                    struct job *failed);

#endif
