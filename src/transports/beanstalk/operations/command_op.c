#include "transports/beanstalk/operations/command_op.h"

bool order_sees(const struct order *order, const struct job *job)
{
    return job != NULL && strcmp(job->tenant, order->tenant) == 0 &&
           !queue_is_builtin(job->queue) && job->state != JOB_SUCCEEDED &&
           job->state != JOB_CANCELLED;
}

void order_hold(struct order *order, struct txn *txn, struct job *job, struct ticket ticket)
{
    ticket.holder = db_own_process();
    ticket_keep(txn->arena, job, ticket);
    job->flags |= JOB_IS_RESERVED;
    order->hold = (struct hold){
        .job_id = job->id,
        .token = job->token,
        .ends_at_ms = clock_steady_ms() + job->wake_at - txn->now_ms,
    };
}
