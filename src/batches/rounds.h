/* rounds.h - when a person may open a batch's next round. Engine threads only. */
#ifndef BATCHES_ROUNDS_H
#define BATCHES_ROUNDS_H

#include "batches/batch.h"
#include "batches/batches.h"
#include "core/jobs/jobs.h"

/* Refuses while a cancellation or a retry has yet to take its full effect. */
MUST_USE enum rc rounds_check(struct txn *txn, const struct batch *batch, struct err *err);

/* Hooks of jobs/members.h, for the retry of one member by its own route. */
enum rc rounds_check_member(void *context, struct txn *txn, struct request *request,
                            const struct job *job, enum manual_change change);
void rounds_open_for_member(void *context, struct txn *txn, const struct request *request,
                            const struct job *job, const char *reason);

#endif
