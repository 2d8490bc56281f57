/* What the store knows of tubes: their counts, and their pauses. */
#include "core/api/action_log.h"
#include "core/engine/counters.h"
#include "transports/beanstalk/operations/command_op.h"
#include "transports/beanstalk/protocol/reply.h"

static struct stock stock_of(const struct counts *counts)
{
    return (struct stock){
        .tube = counts->subject,
        .urgent = counts->of[COUNT_OF_URGENT],
        .ready = counts->of[JOB_WAITING] - counts->of[COUNT_OF_DELAYED],
        .reserved = counts->of[JOB_RUNNING],
        .delayed = counts->of[COUNT_OF_DELAYED],
        .buried = counts->of[JOB_FAILED],
    };
}

struct stock stock_read(struct txn *txn, const char *tenant, const char *tube)
{
    struct counts counts = counters_read(txn, JOB_COUNTS, tenant, tube);

    return stock_of(&counts);
}

static void add_stock(struct order *order, struct stock stock)
{
    struct stock *kept = arena_alloc(order->arena, sizeof *kept);

    *kept = stock;
    kept->tube = arena_strdup(order->arena, stock.tube);
    list_append(&order->stocks, kept);
}

static void survey_one(struct txn *txn, struct order *order)
{
    struct stock stock = stock_read(txn, order->tenant, order->tube);
    const struct queue_row *row = queue_store_find(txn, order->tenant, order->tube, DB_NO_LOCK);

    if (row != NULL && row->paused_until > txn->now_ms) {
        stock.pause = (row->paused_until - row->paused_at) / SECOND_MS;
        stock.pause_left = seconds_left(row->paused_until, txn->now_ms);
    }
    add_stock(order, stock);
}

static void survey_all(struct txn *txn, struct order *order)
{
    struct list jobs = counters_list(txn, JOB_COUNTS, order->tenant);
    struct list attempts = counters_list(txn, ATTEMPT_COUNTS, order->tenant);

    LIST_EACH (struct counts, counts, &jobs) {
        struct stock stock = stock_of(counts);

        if (!queue_is_builtin(stock.tube) && !stock_is_empty(&stock))
            add_stock(order, stock);
    }
    LIST_EACH (struct counts, counts, &attempts)
        order->timeouts += queue_is_builtin(counts->subject) ? 0 : counts->of[CLASS_UNKNOWN];
}

static void run_survey(struct txn *txn, struct op *op)
{
    struct order *order = order_of(op);

    order->stocks = list_in(order->arena);
    order->timeouts = 0;
    if (order->command.verb == VERB_STATS_TUBE)
        survey_one(txn, order);
    else
        survey_all(txn, order);
}

const struct op_kind survey_kind = { .run = run_survey, .reads_only = true };

static void record_pause(struct txn *txn, const struct order *order)
{
    int64_t seconds = order->command.seconds;

    actions_record(txn, (struct action){
                            .tenant = order->tenant,
                            .done_at = txn->now_ms,
                            .actor = BEANSTALK_ACTOR,
                            .verb = seconds > 0 ? "pause" : "resume",
                            .subject = arena_printf(txn->arena, "queues/%s", order->tube),
                            .affected = 1,
                        });
}

static void run_pause(struct txn *txn, struct op *op)
{
    struct order *order = order_of(op);
    struct stock stock = stock_read(txn, order->tenant, order->tube);

    order->has_worked = order->is_tube_known || !stock_is_empty(&stock);
    if (!order->has_worked) {
        reply_line(&op->reply, "NOT_FOUND");
        return;
    }

    struct queue_row *row = jobs_lock_queue(op->context, txn, order->tenant, order->tube, &op->err);

    if (row == NULL)
        return;
    row->paused_at = txn->now_ms;
    row->paused_until = txn->now_ms + order->command.seconds * SECOND_MS;
    queue_store_update(txn, row);
    record_pause(txn, order);
    jobs_signal_queue(txn, order->tenant, order->tube);
    reply_line(&op->reply, "PAUSED");
}

const struct op_kind pause_kind = { .run = run_pause };
