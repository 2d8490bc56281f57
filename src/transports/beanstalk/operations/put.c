#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/protocol/reply.h"

/* In this protocol it is the worker that gives up on a job. */
#define ENDLESS_RETRY "{\"max_attempts\":null,\"within\":null}"

static struct job *make_job(struct txn *txn, const struct command_op *command_op)
{
    const struct command *command = &command_op->command;
    struct job model = {
        .tenant = command_op->tenant,
        .queue = command_op->tube,
        .priority = command->priority,
        .flags = command_op->is_json ? 0 : JOB_IS_OPAQUE,
        .retry = ENDLESS_RETRY,
        .payload = command->body,
        .run_at = txn->now_ms + command->seconds * SECOND_MS,
    };
    struct job_meta ticket = { .ttr = max_i64(command->ttr, 1), .delay = command->seconds };
    struct job *job = jobs_make(txn, model, 0);

    job_meta_keep(txn->arena, job, ticket);
    return job;
}

static void run_puts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct list made = list_in(txn->arena);

    LIST_EACH (struct command_op, command_op, ops) {
        command_op->has_worked =
            jobs_use_queue(jobs, txn, command_op->tenant, command_op->tube, &command_op->op.err);
        if (!command_op->has_worked)
            continue;

        struct job *job = make_job(txn, command_op);

        list_append(&made, job);
        reply_number(&command_op->op.reply, "INSERTED", job->id);
    }
    jobs_save(jobs, txn, &made);
}

const struct op_kind put_kind = { .run_all = run_puts };
