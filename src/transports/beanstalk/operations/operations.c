#include "transports/beanstalk/operations/operations.h"

bool command_op_sees(const struct command_op *cmd, const struct job *job)
{
    return job != NULL && strcmp(job->tenant, cmd->tenant) == 0 && !queue_is_builtin(job->queue) &&
           job->state != JOB_SUCCEEDED && job->state != JOB_CANCELLED;
}

void command_op_note_reservation(struct command_op *cmd, struct txn *txn, struct job *job,
                                 struct job_meta meta)
{
    meta.holder = db_own_process();
    job_meta_store(txn->arena, job, meta);
    job->flags |= JOB_IS_RESERVED;
    cmd->reservation = (struct reservation){
        .job_id = job->id,
        .token = job->token,
        .ends_at_ms = clock_steady_ms() + job->wake_at - txn->now_ms,
    };
}
