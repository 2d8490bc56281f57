/* `kick` makes a tube's buried or delayed jobs ready, in as many commits as it needs. */
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/unique.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

#define KICKS_PER_COMMIT 500

struct progress {
    enum job_state state; /* of the jobs to kick; 0 until that is known */
    int64_t goal;
    int64_t count;
};

struct kick_state {
    struct progress committed;
    struct progress pending;
};

bool can_be_kicked(struct txn *txn, const struct job *job)
{
    if (job->batch_id != 0)
        return false;
    return job->state == JOB_FAILED ? !unique_is_superseded(txn, job) : job_is_delayed(job);
}

void kick_job(const struct jobs *jobs, struct txn *txn, struct job *job)
{
    struct job_meta meta = job_meta_of(jobs, job);

    meta.kicks++;
    job_kick(job, moment_of(txn));
    job->actions = history_add_action(txn->arena, job, txn->now_ms, "kick", BEANSTALK_ACTOR, NULL);
    job_meta_store(txn->arena, job, meta);
}

/* The goal is set once. Otherwise workers that bury each job again would keep the kick running. */
static struct progress plan_kick(struct txn *txn, const struct command_op *cmd)
{
    struct tube_counts counts = tube_counts_read(txn, cmd->tenant, cmd->tube);
    struct job_filter buried = { cmd->tenant, cmd->tube, .state = JOB_FAILED };

    /* The buried jobs may all be members of batches, which cannot be kicked. */
    bool has_buried =
        counts.buried > 0 && job_store_lock_failed_or_delayed(txn, &buried, 1).count > 0;

    return (struct progress){
        .state = has_buried ? JOB_FAILED : JOB_WAITING,
        .goal = min_i64(cmd->command.count, has_buried ? counts.buried : counts.delayed),
    };
}

static void run_kick(struct txn *txn, struct op *op)
{
    struct command_op *cmd = command_op_of(op);

    op->input_type = "kick_state";
    if (op->input == NULL)
        op->input = arena_zalloc(cmd->arena, sizeof(struct kick_state));

    struct kick_state *kick_state = INPUT_OF(kick_state, op);
    struct progress *progress = &kick_state->pending;

    *progress = kick_state->committed.state == 0 ? plan_kick(txn, cmd) : kick_state->committed;
    txn_copy_on_commit(txn, &kick_state->committed, &kick_state->pending,
                       sizeof kick_state->pending);

    struct job_filter filter = { cmd->tenant, cmd->tube, .state = progress->state };
    size_t wanted = (size_t)min_i64(progress->goal - progress->count, KICKS_PER_COMMIT);
    struct list kicked = job_store_lock_failed_or_delayed(txn, &filter, wanted);

    LIST_EACH (struct job, job, &kicked) {
        /* If it stayed buried, each kick would meet it first, and might never reach the others. */
        if (job->state == JOB_FAILED && unique_is_superseded(txn, job)) {
            job_cancel(job, moment_of(txn), BEANSTALK_ACTOR, "a later job has its unique value");
        } else {
            kick_job(op->context, txn, job);
            progress->count++;
        }
    }
    jobs_save(op->context, txn, &kicked);

    if (kicked.count == wanted && progress->count < progress->goal && !txn->is_stopping)
        txn_continue(op, op->kind);
    else
        reply_number(&op->reply, "KICKED", progress->count);
}

const struct op_kind kick_kind = { .run = run_kick };
