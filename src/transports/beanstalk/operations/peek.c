/* These commands look at one job: the kinds of `peek`, and `stats-job`. */
#include "core/jobs/store/job_store.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

bool command_op_sees(const struct command_op *cmd, const struct job *job)
{
    return job != NULL && strcmp(job->tenant, cmd->tenant) == 0 && !queue_is_builtin(job->queue) &&
           job->state != JOB_SUCCEEDED && job->state != JOB_CANCELLED;
}

static struct job *find_job(struct txn *txn, const struct command_op *cmd)
{
    enum verb verb = cmd->command.verb;

    if (verb == VERB_PEEK || verb == VERB_STATS_JOB)
        return job_store_find(txn, cmd->tenant, cmd->command.id, DB_NO_LOCK);
    if (verb == VERB_PEEK_READY)
        return job_store_first_due(txn, cmd->tenant, cmd->tube);

    /* If the count is zero, there is no need to search through the jobs of other tubes. */
    struct tube_counts counts = tube_counts_read(txn, cmd->tenant, cmd->tube);
    bool is_buried = verb == VERB_PEEK_BURIED;
    struct job_filter filter = {
        .tenant = cmd->tenant,
        .queue = cmd->tube,
        .state = is_buried ? JOB_FAILED : JOB_WAITING,
    };

    return (is_buried ? counts.buried : counts.delayed) > 0
               ? job_store_first_failed_or_delayed(txn, &filter)
               : NULL;
}

static const char *state_name(const struct job *job)
{
    if (job->state == JOB_WAITING)
        return job->is_due || (job->flags & JOB_IS_WAITLISTED) != 0 ? "ready" : "delayed";
    return job->state == JOB_RUNNING ? "reserved" : "buried";
}

static void reply_stats(struct txn *txn, struct op *op, const struct job *job)
{
    struct job_meta meta = job_meta_of(op->context, job);
    struct buf yaml = yaml_begin(txn->arena);

    yaml_put_int(&yaml, "id", job->id);
    yaml_put_text(&yaml, "tube", job->queue);
    yaml_put_text(&yaml, "state", state_name(job));
    yaml_put_int(&yaml, "pri", job->priority);
    yaml_put_int(&yaml, "age", max_i64(0, txn->now_ms - job->created_at) / SECOND_MS);
    yaml_put_int(&yaml, "delay", meta.delay);
    yaml_put_int(&yaml, "ttr", meta.ttr);
    yaml_put_int(&yaml, "time-left", job->is_due ? 0 : seconds_left(job->wake_at, txn->now_ms));
    yaml_put_int(&yaml, "file", 0);
    yaml_put_int(&yaml, "reserves", job->attempt);
    yaml_put_int(&yaml, "timeouts", meta.timeouts);
    yaml_put_int(&yaml, "releases", meta.releases);
    yaml_put_int(&yaml, "buries", meta.buries);
    yaml_put_int(&yaml, "kicks", meta.kicks);
    reply_yaml(&op->reply, &yaml);
}

static void run_peek(struct txn *txn, struct op *op)
{
    struct command_op *cmd = command_op_of(op);
    struct job *job = find_job(txn, cmd);

    if (!command_op_sees(cmd, job)) {
        reply_line(&op->reply, "NOT_FOUND");
    } else if (cmd->command.verb == VERB_STATS_JOB) {
        reply_stats(txn, op, job);
    } else {
        struct list only = list_of(txn->arena, job);

        job_store_load_payloads(txn, &only);
        reply_job(&op->reply, "FOUND", job->id, job->payload);
    }
}

const struct op_kind peek_kind = { .run = run_peek, .reads_only = true };
