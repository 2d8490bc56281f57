/* The peeks, and stats-job. */
#include "core/jobs/store/job_store.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/protocol/reply.h"

static struct job *find_job(struct txn *txn, const struct command_op *command_op)
{
    enum verb verb = command_op->command.verb;

    if (verb == VERB_PEEK || verb == VERB_STATS_JOB)
        return job_store_find(txn, command_op->tenant, command_op->command.id, DB_NO_LOCK);
    if (verb == VERB_PEEK_READY)
        return job_store_first_due(txn, command_op->tenant, command_op->tube);

    /* The count spares a search through the other tubes' jobs for one that is not there. */
    struct tube_counts tube_counts = tube_counts_read(txn, command_op->tenant, command_op->tube);
    bool is_buried = verb == VERB_PEEK_BURIED;
    struct job_filter filter = {
        .tenant = command_op->tenant,
        .queue = command_op->tube,
        .state = is_buried ? JOB_FAILED : JOB_WAITING,
    };

    return (is_buried ? tube_counts.buried : tube_counts.delayed) > 0
               ? job_store_first_set_aside(txn, &filter)
               : NULL;
}

static const char *state_name(const struct job *job)
{
    if (job->state == JOB_WAITING)
        return job->is_due || (job->flags & JOB_IS_BLOCKED) != 0 ? "ready" : "delayed";
    return job->state == JOB_RUNNING ? "reserved" : "buried";
}

static void reply_stats(struct txn *txn, struct op *op, const struct job *job)
{
    struct job_meta ticket = job_meta_of(op->context, job);
    struct buf yaml = yaml_begin(txn->arena);

    yaml_put_int(&yaml, "id", job->id);
    yaml_put_text(&yaml, "tube", job->queue);
    yaml_put_text(&yaml, "state", state_name(job));
    yaml_put_int(&yaml, "pri", job->priority);
    yaml_put_int(&yaml, "age", max_i64(0, txn->now_ms - job->created_at) / SECOND_MS);
    yaml_put_int(&yaml, "delay", ticket.delay);
    yaml_put_int(&yaml, "ttr", ticket.ttr);
    yaml_put_int(&yaml, "time-left", job->is_due ? 0 : seconds_left(job->wake_at, txn->now_ms));
    yaml_put_int(&yaml, "file", 0);
    yaml_put_int(&yaml, "reserves", job->attempt);
    yaml_put_int(&yaml, "timeouts", ticket.timeouts);
    yaml_put_int(&yaml, "releases", ticket.releases);
    yaml_put_int(&yaml, "buries", ticket.buries);
    yaml_put_int(&yaml, "kicks", ticket.kicks);
    reply_yaml(&op->reply, &yaml);
}

static void run_peek(struct txn *txn, struct op *op)
{
    struct command_op *command_op = command_op_of(op);
    struct job *job = find_job(txn, command_op);

    if (!command_op_sees(command_op, job)) {
        reply_line(&op->reply, "NOT_FOUND");
    } else if (command_op->command.verb == VERB_STATS_JOB) {
        reply_stats(txn, op, job);
    } else {
        struct list only = list_of(txn->arena, job);

        job_store_load_payloads(txn, &only);
        reply_job(&op->reply, "FOUND", job->id, job->payload);
    }
}

const struct op_kind peek_kind = { .run = run_peek, .reads_only = true };
