#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

/* In this protocol it is the worker that gives up on a job. */
#define ENDLESS_RETRY "{\"max_attempts\":null,\"within\":null}"

static struct job *make_job(struct txn *txn, const struct command_op *cmd)
{
    const struct command *command = &cmd->command;
    struct job model = {
        .tenant = cmd->tenant,
        .queue = cmd->tube,
        .priority = command->priority,
        .flags = cmd->is_json ? 0 : JOB_IS_OPAQUE,
        .name = cmd->job_name,
        .retry = ENDLESS_RETRY,
        .payload = command->body,
        .run_at = txn->now_ms + command->seconds * SECOND_MS,
    };
    struct job_meta meta = { .ttr = max_i64(command->ttr, 1), .delay = command->seconds };
    struct job *job = jobs_make(txn, model, 0);

    job_meta_store(txn->arena, job, meta);
    return job;
}

static void run_puts(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct jobs *jobs = AS_FEATURE(jobs, first->context);
    struct list made = list_in(txn->arena);

    LIST_EACH (struct command_op, cmd, ops) {
        cmd->is_counted = jobs_use_queue(jobs, txn, cmd->tenant, cmd->tube, &cmd->op.err);
        if (!cmd->is_counted)
            continue;

        struct job *job = make_job(txn, cmd);

        list_append(&made, job);
        reply_number(&cmd->op.reply, "INSERTED", job->id);
    }
    jobs_save(jobs, txn, &made);
}

const struct op_kind put_kind = { .run_all = run_puts };
