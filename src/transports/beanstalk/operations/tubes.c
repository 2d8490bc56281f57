/* What the store knows of tubes: their counts, and their pauses. */
#include "core/api/action_log.h"
#include "core/engine/counters.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/reply.h"

static struct tube_counts tube_counts_of(const struct counts *counts)
{
    return (struct tube_counts){
        .tube = counts->subject,
        .urgent = counts->of[COUNT_OF_URGENT],
        .ready = counts->of[JOB_WAITING] - counts->of[COUNT_OF_DELAYED],
        .reserved = counts->of[JOB_RUNNING],
        .delayed = counts->of[COUNT_OF_DELAYED],
        .buried = counts->of[JOB_FAILED],
    };
}

struct tube_counts tube_counts_read(struct txn *txn, const char *tenant, const char *tube)
{
    struct counts counts = counters_read(txn, JOB_COUNTS, tenant, tube);

    return tube_counts_of(&counts);
}

static void add_tube_counts(struct command_op *command_op, struct tube_counts tube_counts)
{
    struct tube_counts *kept = arena_alloc(command_op->arena, sizeof *kept);

    *kept = tube_counts;
    kept->tube = arena_strdup(command_op->arena, tube_counts.tube);
    list_append(&command_op->all_counts, kept);
}

static void survey_one(struct txn *txn, struct command_op *command_op)
{
    struct tube_counts tube_counts = tube_counts_read(txn, command_op->tenant, command_op->tube);
    const struct queue_row *row =
        queue_store_find(txn, command_op->tenant, command_op->tube, DB_NO_LOCK);

    if (row != NULL && row->paused_until > txn->now_ms) {
        tube_counts.pause = (row->paused_until - row->paused_at) / SECOND_MS;
        tube_counts.pause_left = seconds_left(row->paused_until, txn->now_ms);
    }
    add_tube_counts(command_op, tube_counts);
}

static void survey_all(struct txn *txn, struct command_op *command_op)
{
    struct list jobs = counters_list(txn, JOB_COUNTS, command_op->tenant);
    struct list attempts = counters_list(txn, ATTEMPT_COUNTS, command_op->tenant);

    LIST_EACH (struct counts, counts, &jobs) {
        struct tube_counts tube_counts = tube_counts_of(counts);

        if (!queue_is_builtin(tube_counts.tube) && !tube_counts_is_empty(&tube_counts))
            add_tube_counts(command_op, tube_counts);
    }
    LIST_EACH (struct counts, counts, &attempts)
        command_op->timeouts += queue_is_builtin(counts->subject) ? 0 : counts->of[CLASS_UNKNOWN];
}

static void run_survey(struct txn *txn, struct op *op)
{
    struct command_op *command_op = command_op_of(op);

    command_op->all_counts = list_in(command_op->arena);
    command_op->timeouts = 0;
    if (command_op->command.verb == VERB_STATS_TUBE)
        survey_one(txn, command_op);
    else
        survey_all(txn, command_op);
}

const struct op_kind survey_kind = { .run = run_survey, .reads_only = true };

static void record_pause(struct txn *txn, const struct command_op *command_op)
{
    int64_t seconds = command_op->command.seconds;

    actions_record(txn, (struct action){
                            .tenant = command_op->tenant,
                            .done_at = txn->now_ms,
                            .actor = BEANSTALK_ACTOR,
                            .verb = seconds > 0 ? "pause" : "resume",
                            .subject = arena_printf(txn->arena, "queues/%s", command_op->tube),
                            .affected = 1,
                        });
}

static void run_pause(struct txn *txn, struct op *op)
{
    struct command_op *command_op = command_op_of(op);
    struct tube_counts tube_counts = tube_counts_read(txn, command_op->tenant, command_op->tube);

    command_op->has_worked = command_op->is_tube_known || !tube_counts_is_empty(&tube_counts);
    if (!command_op->has_worked) {
        reply_line(&op->reply, "NOT_FOUND");
        return;
    }

    struct queue_row *row =
        jobs_lock_queue(op->context, txn, command_op->tenant, command_op->tube, &op->err);

    if (row == NULL)
        return;
    row->paused_at = txn->now_ms;
    row->paused_until = txn->now_ms + command_op->command.seconds * SECOND_MS;
    queue_store_update(txn, row);
    record_pause(txn, command_op);
    jobs_signal_queue(txn, command_op->tenant, command_op->tube);
    reply_line(&op->reply, "PAUSED");
}

const struct op_kind pause_kind = { .run = run_pause };
