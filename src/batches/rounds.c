#include "batches/batches.h"

enum rc rounds_check(struct txn *txn, const struct batch *batch, struct err *err)
{
    if (batch->walk.kind != WALK_NONE) {
        return err_coded(
            err, RC_CONFLICT, "wrong_state",
            "the batch is still being cancelled, retried or resumed; try again when that is done");
    }
    if (batch->cancelled_by != NULL && job_store_has_running_member(txn, batch->id)) {
        return err_coded(err, RC_CONFLICT, "wrong_state",
                         "the batch is cancelled, but some of its items are still running; try "
                         "again when they have ended");
    }
    return RC_OK;
}

enum rc rounds_check_member(void *context, struct txn *txn, struct request *request,
                            const struct job *job, enum manual_change change)
{
    if (job->batch_id == 0 || change != MANUAL_RETRY)
        return RC_OK;

    const struct batch *batch = batch_store_find(txn, job->tenant, job->batch_id, DB_LOCK);

    (void)context;
    return batch == NULL ? RC_OK : rounds_check(txn, batch, &request->op.err);
}

void rounds_open_for_member(void *context, struct txn *txn, const struct request *request,
                            const struct job *job, const char *reason)
{
    if (job->batch_id == 0)
        return;

    struct batch *batch = batch_store_find(txn, job->tenant, job->batch_id, DB_LOCK);
    struct batch_command command = { .actor = request->caller->name, .reason = reason, .count = 1 };

    /* The change to the member causes the batch to be settled before the commit. */
    (void)context;
    if (batch != NULL) {
        batch_open_round(batch, moment_of(txn), command);
        batch_store_save(txn, batch);
    }
}
