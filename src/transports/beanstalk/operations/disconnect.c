/* A reservation belongs to its connection, and ends when the worker closes that. */
#include "core/jobs/store/job_store.h"
#include "transports/beanstalk/operations/command_op.h"

static void let_go(struct txn *txn, const struct order *order, struct job *job)
{
    struct verdict verdict = { .class = CLASS_UNKNOWN,
                               .error = "its worker's connection was closed" };
    struct ticket ticket = ticket_of(order->op.context, job);

    if (order->was_cut_off)
        ticket.holder = 0;
    else
        job_release(job, moment_of(txn), verdict, 0);
    ticket_keep(txn->arena, job, ticket);
}

static void run_hang_up(struct txn *txn, struct op *op)
{
    const struct holds *holds = order_of(op)->holds;
    struct db_args ids = db_args_in(txn->arena, holds_count(holds));
    struct list held = list_in(txn->arena);

    for (size_t i = 0; i < holds_count(holds); i++)
        db_args_add(&ids, db_int(holds_at(holds, i).job_id));

    struct map by_id = job_store_by_id(txn, ids, DB_LOCK);

    for (size_t i = 0; i < holds_count(holds); i++) {
        struct job *job = map_get_id(&by_id, holds_at(holds, i).job_id);

        if (job != NULL && job->state == JOB_RUNNING && job->token == holds_at(holds, i).token) {
            let_go(txn, order_of(op), job);
            list_append(&held, job);
        }
    }
    jobs_save(op->context, txn, &held);
}

const struct op_kind hang_up_kind = { .run = run_hang_up };
