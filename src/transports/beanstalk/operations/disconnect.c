/* A reservation belongs to its connection, and ends when the worker closes the connection. */
#include "core/jobs/store/job_store.h"
#include "transports/beanstalk/operations/operations.h"

static void end_reservation(struct txn *txn, const struct command_op *cmd, struct job *job)
{
    struct verdict verdict = { .class = CLASS_UNKNOWN,
                               .error = "its worker's connection was closed" };
    struct job_meta meta = job_meta_of(cmd->op.context, job);

    if (cmd->was_cut_off)
        meta.holder = 0;
    else
        job_release(job, moment_of(txn), verdict, 0);
    job_meta_store(txn->arena, job, meta);
}

static void run_disconnect(struct txn *txn, struct op *op)
{
    const struct reservations *reservations = command_op_of(op)->reservations;
    struct db_args ids = db_args_in(txn->arena, reservations_count(reservations));
    struct list reserved = list_in(txn->arena);

    for (size_t i = 0; i < reservations_count(reservations); i++)
        db_args_add(&ids, db_int(reservations_at(reservations, i).job_id));

    struct map by_id = job_store_by_id(txn, ids, DB_LOCK);

    for (size_t i = 0; i < reservations_count(reservations); i++) {
        struct reservation reservation = reservations_at(reservations, i);
        struct job *job = map_get_id(&by_id, reservation.job_id);

        if (job != NULL && job->state == JOB_RUNNING && job->token == reservation.token) {
            end_reservation(txn, command_op_of(op), job);
            list_append(&reserved, job);
        }
    }
    jobs_save(op->context, txn, &reserved);
}

const struct op_kind disconnect_kind = { .run = run_disconnect };
