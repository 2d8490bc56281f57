#include "transports/beanstalk/operations/command_op.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/protocol/reply.h"

/* In this protocol it is the worker that gives up on a job. */
#define ENDLESS_RETRY "{\"max_attempts\":null,\"within\":null}"

static struct job *make_job(struct txn *txn, const struct order *order)
{
    const struct command *command = &order->command;
    struct job model = {
        .tenant = order->tenant,
        .queue = order->tube,
        .priority = command->priority,
        .flags = order->is_json ? 0 : JOB_IS_OPAQUE,
        .retry = ENDLESS_RETRY,
        .payload = command->body,
        .run_at = txn->now_ms + command->seconds * SECOND_MS,
    };
    struct ticket ticket = { .ttr = max_i64(command->ttr, 1), .delay = command->seconds };
    struct job *job = jobs_make(txn, model, 0);

    ticket_keep(txn->arena, job, ticket);
    return job;
}

static void run_puts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct list made = list_in(txn->arena);

    LIST_EACH (struct order, order, ops) {
        order->has_worked = jobs_use_queue(jobs, txn, order->tenant, order->tube, &order->op.err);
        if (!order->has_worked)
            continue;

        struct job *job = make_job(txn, order);

        list_append(&made, job);
        reply_number(&order->op.reply, "INSERTED", job->id);
    }
    jobs_save(jobs, txn, &made);
}

const struct op_kind put_kind = { .run_all = run_puts };
