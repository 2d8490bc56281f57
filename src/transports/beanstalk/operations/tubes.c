/* These operations count the jobs in tubes, and pause tubes. */
#include "core/api/action_log.h"
#include "core/engine/counters.h"
#include "core/jobs/store/queue_store.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

static struct tube_counts tube_counts_of(const struct counts *stored)
{
    return (struct tube_counts){
        .tube = stored->subject,
        .urgent = stored->of[COUNT_OF_URGENT],
        .ready = stored->of[JOB_WAITING] - stored->of[COUNT_OF_DELAYED],
        .reserved = stored->of[JOB_RUNNING],
        .delayed = stored->of[COUNT_OF_DELAYED],
        .buried = stored->of[JOB_FAILED],
    };
}

struct tube_counts tube_counts_read(struct txn *txn, const char *tenant, const char *tube)
{
    struct counts stored = counters_read(txn, JOB_COUNTS, tenant, tube);

    return tube_counts_of(&stored);
}

static void add_tube_counts(struct command_op *cmd, struct tube_counts counts)
{
    struct tube_counts *kept = arena_alloc(cmd->arena, sizeof *kept);

    *kept = counts;
    kept->tube = arena_strdup(cmd->arena, counts.tube);
    list_append(&cmd->all_counts, kept);
}

static void count_one_tube(struct txn *txn, struct command_op *cmd)
{
    struct tube_counts counts = tube_counts_read(txn, cmd->tenant, cmd->tube);
    const struct queue_row *row = queue_store_find(txn, cmd->tenant, cmd->tube, DB_NO_LOCK);

    if (row != NULL && row->paused_until > txn->now_ms) {
        counts.pause = (row->paused_until - row->paused_at) / SECOND_MS;
        counts.pause_left = seconds_left(row->paused_until, txn->now_ms);
    }
    add_tube_counts(cmd, counts);
}

static void count_all_tubes(struct txn *txn, struct command_op *cmd)
{
    struct list jobs = counters_list(txn, JOB_COUNTS, cmd->tenant);
    struct list attempts = counters_list(txn, ATTEMPT_COUNTS, cmd->tenant);

    LIST_EACH (struct counts, stored, &jobs) {
        struct tube_counts counts = tube_counts_of(stored);

        if (!queue_is_builtin(counts.tube) && !tube_counts_is_empty(&counts))
            add_tube_counts(cmd, counts);
    }
    LIST_EACH (struct counts, stored, &attempts)
        cmd->timeouts += queue_is_builtin(stored->subject) ? 0 : stored->of[CLASS_UNKNOWN];
}

static void run_count(struct txn *txn, struct op *op)
{
    struct command_op *cmd = command_op_of(op);

    cmd->all_counts = list_in(cmd->arena);
    cmd->timeouts = 0;
    if (cmd->command.verb == VERB_STATS_TUBE)
        count_one_tube(txn, cmd);
    else
        count_all_tubes(txn, cmd);
}

const struct op_kind count_kind = { .run = run_count, .reads_only = true };

static void run_pause(struct txn *txn, struct op *op)
{
    struct command_op *cmd = command_op_of(op);
    struct tube_counts counts = tube_counts_read(txn, cmd->tenant, cmd->tube);

    cmd->is_counted = cmd->is_tube_known || !tube_counts_is_empty(&counts);
    if (!cmd->is_counted) {
        reply_line(&op->reply, "NOT_FOUND");
        return;
    }

    struct queue_row *row = jobs_lock_queue(op->context, txn, cmd->tenant, cmd->tube, &op->err);

    if (row == NULL)
        return;

    struct action action = {
        .tenant = cmd->tenant,
        .done_at = txn->now_ms,
        .actor = BEANSTALK_ACTOR,
        .verb = cmd->command.seconds > 0 ? "pause" : "resume",
        .subject = arena_printf(txn->arena, "queues/%s", cmd->tube),
        .affected = 1,
    };

    row->paused_at = txn->now_ms;
    row->paused_until = txn->now_ms + cmd->command.seconds * SECOND_MS;
    queue_store_update(txn, row);
    actions_record(txn, action);
    jobs_signal_queue(txn, cmd->tenant, cmd->tube);
    reply_line(&op->reply, "PAUSED");
}

const struct op_kind pause_kind = { .run = run_pause };
