/* Group commit: run all that is waiting in one transaction, sync once, then answer. */
#include "engine/worker.h"

#include "base/clock.h"
#include "base/thread.h"

/* Bounds how long one commit keeps the next waiting: a few tens of milliseconds. */
#define MAX_GROUP_WEIGHT 4096

#define PERSISTENT_RETRY_MS 250

/* Longer than that, and than the Retry-After which clients were given. */
#define RECOVERY_MS (3 * SECOND_MS)

/* Runs all the operations that are of one kind, in the order of their arrival. */
static void run_kind(struct txn *txn, const struct list *ops, const struct op_kind *kind)
{
    struct list alike = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        if (op->kind == kind)
            list_add(&alike, op);
    }

    if (kind->run_all != NULL) {
        kind->run_all(txn, &alike);
        return;
    }
    LIST_EACH (struct op, op, &alike)
        kind->run(txn, op);
}

static void run_ops(struct txn *txn, const struct list *ops)
{
    struct map seen = map_in(txn->arena);
    struct list kinds = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        if (map_get_id(&seen, (intptr_t)op->kind) == NULL) {
            map_put_id(&seen, (intptr_t)op->kind, op);
            list_add(&kinds, op->kind);
        }
    }

    for (enum op_stage stage = 0; stage < STAGE_COUNT; stage++) {
        LIST_EACH (struct op_kind, kind, &kinds) {
            if (kind->stage == stage && !db_failed(txn->db))
                run_kind(txn, ops, kind);
        }
    }
}

static void forget_answer(struct op *op)
{
    err_clear(&op->err);
    op->reply.size = 0;
    op->has_created = false;
    op->sequel = (struct op_sequel){ 0 };
}

/* Answers the operations that are done, and gives the others back. `txn` is NULL if it failed. */
static void release(struct worker *worker, const struct list *ops, const struct txn *txn)
{
    struct list unfinished = list_in(ops->arena);

    LIST_EACH (struct op, op, ops) {
        if (op->sequel.kind != NULL) {
            op->kind = op->sequel.kind;
            op->has_waited = true;
            op->has_stored = op->has_stored || op->sequel.has_stored;
            list_add(&unfinished, op);
        } else if (op->done != NULL) {
            op->done(op);
        }
    }
    backlog_return(worker->backlog, &unfinished, txn);
}

static void fail_all(struct worker *worker, const struct group *group, const struct err *err)
{
    LIST_EACH (struct op, op, &group->ops) {
        forget_answer(op);
        op->err = *err;
        if (op->has_stored)
            op->err.rc = RC_OUTCOME_UNKNOWN;
        if (op->is_persistent && !group->is_stopping)
            txn_wait(op, 0, PERSISTENT_RETRY_MS);
    }
    release(worker, &group->ops, NULL);
}

/* Logs when the store starts or stops failing, and not for each transaction in between. */
static void note_health(struct vitals *vitals, const struct err *fault)
{
    pthread_mutex_lock(&vitals->lock);
    if (fault->rc == RC_OK && vitals->fault.rc != RC_OK)
        log_line(LOG_INFO, "the store works again");
    else if (strcmp(fault->detail, vitals->fault.detail) != 0)
        log_line(LOG_ERROR, "the store failed: %s", fault->detail);
    vitals->fault = *fault;
    vitals->recovering_until_ms = fault->rc == RC_OK ? clock_steady_ms() + RECOVERY_MS : UNLIMITED;
    vitals->has_fault = fault->rc != RC_OK;
    pthread_mutex_unlock(&vitals->lock);
}

static void note_outcome(struct worker *worker, const struct group *group, const struct err *err)
{
    struct vitals *vitals = worker->vitals;

    if (worker->access == DB_READ_ONLY)
        return;

    if (err->rc != RC_OK) {
        vitals->rollbacks++;
        if (err->rc == RC_UNAVAILABLE)
            note_health(vitals, err);
        return;
    }

    vitals->commits++;
    vitals->operations += (int64_t)group->ops.count;
    if (vitals->has_fault && db_has_recovered(worker->db))
        note_health(vitals, err);
}

enum ending {
    COMMITTED,
    NOT_BEGUN,
    ROLLED_BACK,
};

static enum ending try_group(struct worker *worker, const struct group *group, struct err *err)
{
    struct txn txn;

    err_clear(err);
    txn_begin(&txn, worker->db, worker->ids, group->is_stopping);
    txn.is_recovering = clock_steady_ms() < worker->vitals->recovering_until_ms;

    enum ending ending = db_failed(txn.db) ? NOT_BEGUN : ROLLED_BACK;

    LIST_EACH (struct op, op, &group->ops)
        forget_answer(op);
    run_ops(&txn, &group->ops);
    if (txn_commit(&txn, err) == RC_OK)
        ending = COMMITTED;

    worker->ids = txn.ids;
    note_outcome(worker, group, err);
    if (ending == COMMITTED)
        release(worker, &group->ops, &txn);
    txn_fini(&txn);
    return ending;
}

static void run_group(struct worker *worker, const struct group *group)
{
    struct err err;
    enum ending ending = try_group(worker, group, &err);

    if (ending == COMMITTED)
        return;

    if (ending == NOT_BEGUN || err.rc == RC_OUTCOME_UNKNOWN || group->ops.count == 1) {
        if (err.rc == RC_INTERNAL)
            log_line(LOG_ERROR, "an operation failed: %s", err.detail);
        fail_all(worker, group, &err);
        return;
    }

    /* One by one, so that the failure stays with the operation that causes it. */
    LIST_EACH (struct op, op, &group->ops) {
        struct group single = { list_of(group->ops.arena, op), group->is_stopping };

        run_group(worker, &single);
    }
}

static void *work(void *context)
{
    struct worker *worker = context;
    size_t max_weight = worker->access == DB_READ_ONLY ? 1 : MAX_GROUP_WEIGHT;
    bool has_work = true;

    while (has_work) {
        struct group group = { .ops = list_in(arena_new()) };

        has_work = backlog_take(worker->backlog, max_weight, &group);
        if (has_work)
            run_group(worker, &group);
        arena_free(group.ops.arena);
    }
    return NULL;
}

void worker_start(struct worker *worker)
{
    const char *name = worker->access == DB_READ_ONLY ? "bida-reader" : "bida-engine";

    worker->thread = thread_start(name, work, worker);
}
