/* Kicking a tube's jobs, in slices of a commit each. */
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/protocol/reply.h"

#define SLICE 500

struct progress {
    enum job_state state; /* of the jobs to kick; 0 until that is known */
    int64_t goal;
    int64_t count;
};

struct kicking {
    struct progress committed;
    struct progress pending;
};

bool can_be_kicked(const struct job *job)
{
    bool is_delayed =
        job->state == JOB_WAITING && !job->is_due && (job->flags & JOB_IS_BLOCKED) == 0;

    return (is_delayed || job->state == JOB_FAILED) && job->batch_id == 0;
}

void kick_job(const struct jobs *jobs, struct txn *txn, struct job *job)
{
    struct job_meta ticket = job_meta_of(jobs, job);

    ticket.kicks++;
    job_kick(job, moment_of(txn));
    job->actions = history_add_action(txn->arena, job, txn->now_ms, "kick", BEANSTALK_ACTOR, NULL);
    job_meta_keep(txn->arena, job, ticket);
}

/* The goal is set once, or workers that bury each job again would keep this going. */
static struct progress plan(struct txn *txn, const struct command_op *command_op)
{
    struct tube_counts tube_counts = tube_counts_read(txn, command_op->tenant, command_op->tube);
    struct job_filter buried = { command_op->tenant, command_op->tube, .state = JOB_FAILED };

    /* They may all be members of batches. */
    bool has_buried = tube_counts.buried > 0 && job_store_lock_set_aside(txn, &buried, 1).count > 0;

    return (struct progress){
        .state = has_buried ? JOB_FAILED : JOB_WAITING,
        .goal = min_i64(command_op->command.count,
                        has_buried ? tube_counts.buried : tube_counts.delayed),
    };
}

static void run_kick(struct txn *txn, struct op *op)
{
    struct command_op *command_op = command_op_of(op);

    op->input_type = "kicking";
    if (op->input == NULL)
        op->input = arena_zalloc(command_op->arena, sizeof(struct kicking));

    struct kicking *kicking = INPUT_OF(kicking, op);
    struct progress *progress = &kicking->pending;

    *progress = kicking->committed.state == 0 ? plan(txn, command_op) : kicking->committed;
    txn_keep_on_commit(txn, &kicking->committed, &kicking->pending, sizeof kicking->pending);

    struct job_filter filter = { command_op->tenant, command_op->tube, .state = progress->state };
    size_t wanted = (size_t)min_i64(progress->goal - progress->count, SLICE);
    struct list kicked = job_store_lock_set_aside(txn, &filter, wanted);

    LIST_EACH (struct job, job, &kicked)
        kick_job(op->context, txn, job);
    jobs_save(op->context, txn, &kicked);
    progress->count += (int64_t)kicked.count;

    if (kicked.count == SLICE && progress->count < progress->goal && !txn->is_stopping)
        txn_continue(op, op->kind);
    else
        reply_number(&op->reply, "KICKED", progress->count);
}

const struct op_kind kick_kind = { .run = run_kick };
