/* Group commit: a worker runs all that is waiting in one transaction, syncs once, then answers. */
#include "core/engine/internal.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/os/thread.h"

/* This bounds how long one commit keeps the next waiting, to a few tens of milliseconds. */
#define MAX_GROUP_WEIGHT 4096

#define RETRY_DELAY_MS 250
#define STOP_TIMEOUT_MS (10 * SECOND_MS)

/* A deadlock or a lost race is over at once, so the whole group is run again a few times. */
#define GROUP_TRIES 4

/* After that, or after a whole wait for a lock, the group is split until the operations that are
 * the cause are found. They are tried apart from other work, for this long. */
#define CONTENTION_TIMEOUT_MS (20 * SECOND_MS)

/* A read that takes longer starts again on a slow reader, unless the wait there is too long. */
#define QUICK_READ_MS 25
#define MAX_SLOW_READ_WAIT_MS (5 * SECOND_MS)

struct backlog *backlog_for(struct engine *engine, const struct op_kind *kind)
{
    if (!kind->reads_only)
        return &engine->backlogs[BACKLOG_WRITES];
    return &engine->backlogs[kind->is_slow ? BACKLOG_SLOW_READS : BACKLOG_READS];
}

/* Runs all the operations that are of one kind, in the order of their arrival. */
static void run_kind(struct txn *txn, const struct list *ops, const struct op_kind *kind)
{
    struct list same_kind = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        if (op->kind == kind)
            list_append(&same_kind, op);
    }

    txn_run_same_kind(txn, &same_kind);
}

static void run_ops(struct txn *txn, const struct list *ops)
{
    struct map seen = map_in(txn->arena);
    struct list kinds = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        if (map_get_id(&seen, (intptr_t)op->kind) == NULL) {
            map_put_id(&seen, (intptr_t)op->kind, op);
            list_append(&kinds, op->kind);
        }
    }

    for (enum op_stage stage = 0; stage < STAGE_COUNT; stage++) {
        LIST_EACH (struct op_kind, kind, &kinds) {
            if (kind->stage == stage && !db_failed(txn->db))
                run_kind(txn, ops, kind);
        }
        txn_run_deferred(txn, stage);
    }
}

static void reset_answer(struct op *op)
{
    err_clear(&op->err);
    op->reply.size = 0;
    op->has_created = false;
    op->continuation = (struct op_continuation){ 0 };
}

/* Answers the finished operations, and puts the others back. `txn` is NULL if it has failed. */
static void finish_ops(struct worker *worker, const struct list *ops, const struct txn *txn)
{
    struct list unfinished = list_in(ops->arena);

    LIST_EACH (struct op, op, ops) {
        if (txn != NULL)
            op->contended_since_ms = 0;
        if (op->continuation.kind != NULL) {
            struct backlog *next = op->continuation.kind == op->kind
                                       ? worker->backlog
                                       : backlog_for(worker->engine, op->continuation.kind);

            op->has_run = op->continuation.kind == op->kind && (op->has_run || txn != NULL);
            op->kind = op->continuation.kind;
            op->has_waited = true;
            op->has_stored = op->has_stored || op->continuation.has_stored;
            if (next != worker->backlog)
                backlog_add(next, op, SIZE_MAX);
            else
                list_append(&unfinished, op);
        } else if (op->done != NULL) {
            op->done(op);
        }
    }
    backlog_return(worker->backlog, &unfinished, txn);
}

static void fail_or_retry_later(struct op *op, const struct err *err, bool is_stopping,
                                int64_t pause_ms)
{
    int64_t now_ms = clock_steady_ms();

    reset_answer(op);
    op->err = *err;
    if (op->has_stored)
        op->err.rc = RC_OUTCOME_UNKNOWN;
    if (is_stopping) {
        if (op->retries_during_stop && op->wait_until_ms == 0)
            op->wait_until_ms = now_ms + STOP_TIMEOUT_MS;
        if (op->retries_during_stop && now_ms < op->wait_until_ms)
            txn_wait(op, 0, 0);
        return;
    }

    if (err->rc == RC_CONTENDED && op->contended_since_ms == 0)
        op->contended_since_ms = now_ms;
    if (err->rc == RC_CONTENDED && now_ms < op->contended_since_ms + CONTENTION_TIMEOUT_MS)
        txn_wait(op, 0, pause_ms);
    else if (op->retries_on_failure)
        txn_wait(op, 0, RETRY_DELAY_MS);
}

static bool is_shared_writer(const struct worker *worker)
{
    return worker->access == DB_READ_WRITE && db_is_shared(worker->db);
}

/* A vital read has no limit, because it must not wait behind slow reads. */
static bool has_time_limit(const struct worker *worker, const struct op_group *group)
{
    const struct op *only = list_first(group->ops);

    return worker->backlog == &worker->engine->backlogs[BACKLOG_READS] &&
           only->urgency != URGENCY_VITAL && !group->is_stopping;
}

static void move_to_slow_reader(struct worker *worker, const struct op_group *group)
{
    struct backlog *slow_reads = &worker->engine->backlogs[BACKLOG_SLOW_READS];
    struct op *op = list_first(group->ops);
    struct err err;

    if (backlog_waited_ms(slow_reads, URGENCY_BULK) <= MAX_SLOW_READ_WAIT_MS) {
        backlog_add(slow_reads, op, SIZE_MAX);
        return;
    }
    err_coded(&err, RC_UNAVAILABLE, "overloaded",
              "too many slow reads are already waiting; try again later");
    fail_or_retry_later(op, &err, false, 0);
    finish_ops(worker, &group->ops, NULL);
}

enum commit_result {
    COMMITTED,
    ROLLED_BACK,
    STORE_FAILED, /* no operation is the cause, or it is not known that nothing was stored */
};

static enum commit_result try_group(struct worker *worker, const struct op_group *group,
                                    struct err *err)
{
    struct engine *engine = worker->engine;
    int64_t statements_before = db_statement_count(worker->db);
    struct txn txn;

    err_clear(err);
    txn_begin(&txn, worker->db, &engine->id_pool);
    if (group->is_nowait)
        db_set_nowait(txn.db);
    if (has_time_limit(worker, group))
        db_limit_time(txn.db, QUICK_READ_MS);
    txn.is_stopping = group->is_stopping;
    txn.is_recovering = clock_steady_ms() < engine->store_health.recovering_until_ms;

    bool has_begun = !db_failed(txn.db);

    LIST_EACH (struct op, op, &group->ops)
        reset_answer(op);
    run_ops(&txn, &group->ops);
    if (is_shared_writer(worker))
        wakeups_send(worker->stamps, &txn);

    int64_t committing_at_us = clock_steady_us();
    enum rc rc = txn_commit(&txn, err);

    store_health_record(&engine->store_health, worker->db, worker->access, err);
    if (worker->access == DB_READ_WRITE && rc == RC_OK) {
        commit_delay_plan(worker, group, clock_steady_us() - committing_at_us);
        engine->commits++;
        engine->operations += (int64_t)group->ops.count;
        engine->statements += db_statement_count(worker->db) - statements_before;
    } else if (worker->access == DB_READ_WRITE) {
        engine->rollbacks++;
    }
    if (rc == RC_OK)
        finish_ops(worker, &group->ops, &txn);
    txn_fini(&txn);

    if (rc == RC_OK)
        return COMMITTED;
    if (rc == RC_OUTCOME_UNKNOWN || db_is_unreachable(worker->db) ||
        (!has_begun && rc != RC_CONTENDED))
        return STORE_FAILED;
    return ROLLED_BACK;
}

static enum commit_result try_group_with_retries(struct worker *worker,
                                                 const struct op_group *group, struct err *err)
{
    for (int tries = 1;; tries++) {
        int64_t started_at_ms = clock_steady_ms();
        enum commit_result result = try_group(worker, group, err);
        int64_t tried_ms = clock_steady_ms() - started_at_ms;

        if (err->rc != RC_CONTENDED || group->is_nowait)
            return result;
        contention_note_failure(&worker->engine->contention, worker->db, group, tried_ms);
        if (tries == GROUP_TRIES || tried_ms >= DB_LOCK_WAIT_MS || group->is_contended)
            return result;
        if (tries > 1)
            clock_sleep_ms(contention_pause_ms(started_at_ms));
    }
}

/* The operations get one pause, so that those which wait for one row come back together. */
static void fail_group(struct worker *worker, const struct op_group *group, const struct err *err)
{
    const struct op *first = list_at(&group->ops, 0);
    int64_t pause_ms = contention_pause_ms(
        first->contended_since_ms != 0 ? first->contended_since_ms : clock_steady_ms());

    if (err->rc == RC_INTERNAL)
        log_line(LOG_ERROR, "an operation failed: %s", err->detail);
    if (err->rc == RC_OUTCOME_UNKNOWN)
        log_line(LOG_WARN, "operations=%zu: %s", group->ops.count, err->detail);
    LIST_EACH (struct op, op, &group->ops)
        fail_or_retry_later(op, err, group->is_stopping, pause_ms);
    finish_ops(worker, &group->ops, NULL);
    if (group->is_stopping)
        clock_sleep_ms(pause_ms); /* No operation can sleep any more. */
}

/* Returns whether the group has committed as a whole. */
static bool run_group(struct worker *worker, const struct op_group *group)
{
    struct err err;
    struct op_group halves[2];
    enum commit_result result = try_group_with_retries(worker, group, &err);

    if (result == COMMITTED)
        return true;

    bool may_split = result == ROLLED_BACK && group->ops.count > 1;

    if (db_has_timed_out(worker->db)) {
        move_to_slow_reader(worker, group);
    } else if (may_split && err.rc != RC_CONTENDED) {
        /* Run them one by one, so that only the operation that causes the failure gets it. */
        LIST_EACH (struct op, op, &group->ops) {
            struct op_group single = { .ops = list_of(group->ops.arena, op),
                                       .is_stopping = group->is_stopping };

            run_group(worker, &single);
        }
    } else if (may_split && contention_split(group, halves)) {
        run_group(worker, &halves[0]);
        run_group(worker, &halves[1]);
    } else {
        fail_group(worker, group, &err);
    }
    return false;
}

/* This is a separate commit, so that the lock which every node needs is held only for a moment. If
 * it fails, a transaction that needs ids reserves them itself.
 *
 * It is also the write that shows that a faulty store works again. No client would send one,
 * because a load balancer sends nothing to a node that is not healthy. */
static void refill_ids(struct worker *worker)
{
    struct engine *engine = worker->engine;
    struct txn txn;
    struct err err = { .rc = RC_OK };
    int64_t now_ms;

    calendar_read(db_date_ms(worker->db), &now_ms);

    bool is_needed = engine->store_health.has_fault || id_pool_is_low(&engine->id_pool, now_ms);

    if (!is_needed || engine->store_health.is_unreachable)
        return;

    txn_begin(&txn, worker->db, &engine->id_pool);
    if (contention_has_long_lock(&engine->contention))
        db_set_nowait(txn.db);
    txn.ids = ids_reserve(&txn);
    err.rc = txn_commit(&txn, &err);
    store_health_record(&engine->store_health, worker->db, worker->access, &err);
    txn_fini(&txn);
}

static void run_taken(struct worker *worker, struct op_group *group)
{
    int64_t started_at_us = clock_steady_us();

    if (is_shared_writer(worker))
        refill_ids(worker);

    /* During a stop nothing can sleep, so a wait in the database does no more harm than a retry. */
    group->is_nowait =
        !group->is_stopping &&
        (group->is_contended ? !group->has_turn
                             : contention_has_long_lock(&worker->engine->contention));

    bool has_committed = run_group(worker, group);

    if (group->has_turn)
        backlog_end_turn(worker->backlog, has_committed);
    if (group->is_large)
        backlog_end_large(worker->backlog);
    commit_delay_wait(worker, clock_steady_us() - started_at_us);
}

static void *work(void *context)
{
    struct worker *worker = context;
    size_t max_weight = worker->access == DB_READ_ONLY ? 1 : MAX_GROUP_WEIGHT;
    bool has_work = true;

    while (has_work) {
        struct op_group group = { .ops = list_in(arena_new()) };

        has_work = backlog_take(worker->backlog, max_weight, &group);
        if (has_work)
            run_taken(worker, &group);
        arena_free(group.ops.arena);
    }
    return NULL;
}

void worker_start(struct worker *worker)
{
    const char *name = worker->access == DB_READ_ONLY ? "bida-reader" : "bida-engine";

    wakeups_init(worker->stamps);
    worker->thread = thread_start(name, work, worker);
}
