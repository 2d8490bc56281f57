/* Group commit: run all that is waiting in one transaction, sync once, then answer. */
#include "core/engine/worker.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/os/thread.h"

/* Bounds how long one commit keeps the next waiting: a few tens of milliseconds. */
#define MAX_GROUP_WEIGHT 4096

/* A commit has a fixed cost of a few dozen small operations. In a rush it therefore pays to let the
 * next group fill for a moment. With 64 callers or fewer, the pause would only slow them. */
#define RUSH_SIZE 65
#define RUSH_PAUSE_MS 1

/* On SQLite, a group that takes longer has given the next one that moment already. */
#define SLOW_GROUP_US 2000

#define PERSISTENT_RETRY_MS 250
#define STOP_PATIENCE_MS (10 * SECOND_MS)

/* A deadlock or a lost race is over at once, so the whole group is run again a few times. */
#define GROUP_TRIES 4
#define GROUP_PATIENCE_MS 500

/* After that each operation is tried alone, between other groups, for this long. It waits for no
 * lock then, so one row that stays locked does not hold up the rest. */
#define CONTENTION_PATIENCE_MS (20 * SECOND_MS)
#define LONGEST_CONTENTION_PAUSE_MS 20

/* A read that takes longer starts again on a slow reader, unless the wait there is too long. */
#define QUICK_READ_MS 25
#define LONGEST_SLOW_READ_WAIT_MS (5 * SECOND_MS)

struct backlog *backlog_for(struct backlogs *backlogs, const struct op_kind *kind)
{
    if (!kind->reads_only)
        return &backlogs->writes;
    return kind->is_slow ? &backlogs->slow_reads : &backlogs->reads;
}

/* Runs all the operations that are of one kind, in the order of their arrival. */
static void run_kind(struct txn *txn, const struct list *ops, const struct op_kind *kind)
{
    struct list alike = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        if (op->kind == kind)
            list_append(&alike, op);
    }

    txn_run_alike(txn, &alike);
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
    }
}

static void forget_answer(struct op *op)
{
    err_clear(&op->err);
    op->reply.size = 0;
    op->has_created = false;
    op->continuation = (struct op_continuation){ 0 };
}

/* Answers the operations that are done, and gives the others back. `txn` is NULL if it failed. */
static void release(struct worker *worker, const struct list *ops, const struct txn *txn)
{
    struct list unfinished = list_in(ops->arena);

    LIST_EACH (struct op, op, ops) {
        if (txn != NULL)
            op->contended_since_ms = 0;
        if (op->continuation.kind != NULL) {
            struct backlog *next = op->continuation.kind == op->kind
                                       ? worker->backlog
                                       : backlog_for(worker->all, op->continuation.kind);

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

/* Random, so that two nodes that collided do not do so again. */
static int64_t contention_pause_ms(void)
{
    return (int64_t)(hash_mix((uint64_t)clock_steady_us()) % LONGEST_CONTENTION_PAUSE_MS);
}

static void fail_or_put_off(struct op *op, const struct err *err, bool is_stopping)
{
    int64_t now_ms = clock_steady_ms();

    forget_answer(op);
    op->err = *err;
    if (op->has_stored)
        op->err.rc = RC_OUTCOME_UNKNOWN;
    if (is_stopping) {
        if (op->outlasts_a_stop && op->wait_until_ms == 0)
            op->wait_until_ms = now_ms + STOP_PATIENCE_MS;
        if (op->outlasts_a_stop && now_ms < op->wait_until_ms)
            txn_wait(op, 0, 0);
        return;
    }

    if (err->rc == RC_CONTENDED && op->contended_since_ms == 0)
        op->contended_since_ms = now_ms;
    if (err->rc == RC_CONTENDED && now_ms < op->contended_since_ms + CONTENTION_PATIENCE_MS)
        txn_wait(op, 0, contention_pause_ms() + (now_ms - op->contended_since_ms) / 20);
    else if (op->is_persistent)
        txn_wait(op, 0, PERSISTENT_RETRY_MS);
}

static bool is_shared_writer(const struct worker *worker)
{
    return worker->access == DB_READ_WRITE && db_is_shared(worker->db);
}

/* Vital reads have none, as they must not wait behind slow ones. */
static bool has_time_limit(const struct worker *worker, const struct group *group)
{
    const struct op *only = list_first(group->ops);

    return worker->backlog == &worker->all->reads && only->urgency != URGENCY_VITAL &&
           !group->is_stopping;
}

static void move_to_slow_reader(struct worker *worker, const struct group *group)
{
    struct backlog *slow_reads = &worker->all->slow_reads;
    struct op *op = list_first(group->ops);
    struct err err;

    if (backlog_waited_ms(slow_reads, URGENCY_BULK) <= LONGEST_SLOW_READ_WAIT_MS) {
        backlog_add(slow_reads, op, SIZE_MAX);
        return;
    }
    err_coded(&err, RC_UNAVAILABLE, "overloaded",
              "this read is a slow one, and too many others are waiting");
    fail_or_put_off(op, &err, false);
    release(worker, &group->ops, NULL);
}

enum ending {
    COMMITTED,
    ROLLED_BACK,
    STORE_FAILED, /* no operation is the cause, or it is not known that nothing was stored */
};

static enum ending try_group(struct worker *worker, const struct group *group, struct err *err)
{
    int64_t statements_before = db_statement_count(worker->db);
    struct txn txn;

    err_clear(err);
    txn_begin(&txn, worker->db, worker->id_pool);
    if (group->is_contended)
        db_wait_for_no_lock(txn.db);
    if (has_time_limit(worker, group))
        db_limit_time(txn.db, QUICK_READ_MS);
    txn.is_stopping = group->is_stopping;
    txn.is_recovering = store_health_is_recovering(worker->store_health);

    bool has_begun = !db_failed(txn.db);

    LIST_EACH (struct op, op, &group->ops)
        forget_answer(op);
    run_ops(&txn, &group->ops);
    txn_run_closers(&txn);
    if (is_shared_writer(worker))
        wakeups_send(&worker->wakeups, &txn);

    enum rc rc = txn_commit(&txn, err);

    store_health_note(worker->store_health, worker->db, worker->access, err);
    if (worker->access == DB_READ_WRITE) {
        store_health_count(worker->store_health, rc, group->ops.count,
                           db_statement_count(worker->db) - statements_before);
    }
    if (rc == RC_OK)
        release(worker, &group->ops, &txn);
    txn_fini(&txn);

    if (rc == RC_OK)
        return COMMITTED;
    if (rc == RC_OUTCOME_UNKNOWN || db_is_away(worker->db) || (!has_begun && rc != RC_CONTENDED))
        return STORE_FAILED;
    return ROLLED_BACK;
}

static enum ending try_through_contention(struct worker *worker, const struct group *group,
                                          struct err *err)
{
    int64_t give_up_at_ms = clock_steady_ms() + GROUP_PATIENCE_MS;
    enum ending ending = try_group(worker, group, err);

    for (int tries = 1; tries < GROUP_TRIES && !group->is_contended; tries++) {
        if (err->rc != RC_CONTENDED || clock_steady_ms() >= give_up_at_ms)
            break;
        if (tries > 1)
            clock_sleep_ms(contention_pause_ms());
        ending = try_group(worker, group, err);
    }
    return ending;
}

static void run_group(struct worker *worker, const struct group *group)
{
    struct err err;
    enum ending ending = try_through_contention(worker, group, &err);

    if (ending == COMMITTED)
        return;
    if (db_is_overdue(worker->db)) {
        move_to_slow_reader(worker, group);
        return;
    }

    if (ending == STORE_FAILED || err.rc == RC_CONTENDED || group->ops.count == 1) {
        if (err.rc == RC_INTERNAL)
            log_line(LOG_ERROR, "an operation failed: %s", err.detail);
        if (err.rc == RC_OUTCOME_UNKNOWN)
            log_line(LOG_WARN, "operations=%zu: %s", group->ops.count, err.detail);
        LIST_EACH (struct op, op, &group->ops)
            fail_or_put_off(op, &err, group->is_stopping);
        release(worker, &group->ops, NULL);
        if (group->is_stopping)
            clock_sleep_ms(contention_pause_ms()); /* as no operation sleeps any more */
        return;
    }

    /* One by one, so that the failure stays with the operation that causes it. */
    LIST_EACH (struct op, op, &group->ops) {
        struct group single = { .ops = list_of(group->ops.arena, op),
                                .is_stopping = group->is_stopping };

        run_group(worker, &single);
    }
}

/* In a commit of its own, so that the lock which every node needs is held only for a moment. If it
 * fails, a transaction that needs ids reserves them itself.
 *
 * It is also the write that shows a faulty store to work again. No client's would come, as a load
 * balancer sends nothing to a node that is not healthy. */
static void top_up_ids(struct worker *worker)
{
    struct txn txn;
    struct err err = { .rc = RC_OK };
    bool is_needed =
        worker->store_health->has_fault || id_pool_is_low(worker->id_pool, db_now_ms(worker->db));

    if (!is_needed || worker->store_health->is_away)
        return;

    txn_begin(&txn, worker->db, worker->id_pool);
    txn.ids = ids_reserve(txn.db, txn.now_ms);
    err.rc = txn_commit(&txn, &err);
    store_health_note(worker->store_health, worker->db, worker->access, &err);
    txn_fini(&txn);
}

static bool is_rush(const struct group *group)
{
    size_t small_count = 0;

    LIST_EACH (struct op, op, &group->ops)
        small_count += op->weight <= 1 && op->urgency != URGENCY_VITAL ? 1 : 0;
    return small_count >= RUSH_SIZE && !group->is_stopping;
}

static void *work(void *context)
{
    struct worker *worker = context;
    size_t max_weight = worker->access == DB_READ_ONLY ? 1 : MAX_GROUP_WEIGHT;
    bool has_work = true;

    while (has_work) {
        struct group group = { .ops = list_in(arena_new()) };

        has_work = backlog_take(worker->backlog, max_weight, &group);

        bool was_rush = is_rush(&group);
        int64_t slow_at_us = clock_steady_us() + SLOW_GROUP_US;

        if (has_work && is_shared_writer(worker))
            top_up_ids(worker);
        if (has_work)
            run_group(worker, &group);
        if (group.is_large)
            backlog_end_large(worker->backlog);
        arena_free(group.ops.arena);
        if (was_rush && (is_shared_writer(worker) || clock_steady_us() < slow_at_us))
            clock_sleep_ms(RUSH_PAUSE_MS);
    }
    return NULL;
}

void worker_start(struct worker *worker)
{
    const char *name = worker->access == DB_READ_ONLY ? "bida-reader" : "bida-engine";

    worker->thread = thread_start(name, work, worker);
}
