/* control.h - lets a feature fill and steer a batch of messages of its own. Engine threads only, in
 * STAGE_BATCHES or later. `batches` is that of struct jobs.
 *
 * A batch that is changed here must be new or locked, and must then be saved. */
#ifndef BATCHES_CONTROL_H
#define BATCHES_CONTROL_H

#include "batches/batch.h"
#include "core/engine/txn.h"

/* Returns an open batch that allows failures. */
struct batch *batch_control_make(struct txn *txn, const char *tenant, const char *name);

/* These two return NULL if the tenant has no such batch. */
struct batch *batch_control_find(struct txn *txn, const char *tenant, int64_t id,
                                 enum db_locking locking);
struct batch *batch_control_latest(struct txn *txn, const char *tenant, const char *name);

/* Adds the messages in a body such as POST /v1/batches takes. After a fault it has added none. */
MUST_USE enum rc batch_control_add(void *batches, struct txn *txn, struct batch *batch,
                                   struct slice body, struct err *err);

void batch_control_save(void *batches, struct txn *txn, struct batch *batch);

#endif
