#include "support.h"

#include <semaphore.h>

#include "base/clock.h"
#include "core/engine/counters.h"
#include "core/engine/internal.h"
#include "db/schema.h"

static sem_t entered;
static sem_t gate;
static sem_t answered;
static int committed_hooks;

static const char *store_url(void)
{
    return arena_printf(scratch, "sqlite:%s", temporary_path("bida.db"));
}

static struct engine *start_engine(size_t max_waiting)
{
    struct engine_settings settings = { store_url(), max_waiting, { .delay_ms = HOUR_MS } };
    struct engine *engine;
    struct err err;

    sem_init(&entered, 0, 0);
    sem_init(&gate, 0, 0);
    sem_init(&answered, 0, 0);
    committed_hooks = 0;
    assert_int_equal(engine_new(&settings, &engine, &err), RC_OK);
    return engine;
}

static void count_hook(void *subject, bool committed)
{
    (void)subject;
    committed_hooks += committed;
}

/* Adds one to a counter, then runs the SQL that is its input, if any. */
static void run_add(struct txn *txn, struct op *op)
{
    counters_change(txn, "test", "tenant", "subject")->of[0]++;
    txn_on_end(txn, count_hook, NULL);
    if (op->input != NULL)
        db_exec(txn->db, op->input, DB_NO_ARGS);
}

static void run_read(struct txn *txn, struct op *op)
{
    *(int64_t *)op->input = counters_read(txn, "test", "tenant", "subject").of[0];
}

static void run_blocker(struct txn *txn, struct op *op)
{
    (void)txn;
    (void)op;
    sem_post(&entered);
    sem_wait(&gate);
}

static void note_answer(struct op *op)
{
    (void)op;
    sem_post(&answered);
}

static const struct op_kind add_kind = { .run = run_add };
static const struct op_kind read_kind = { .run = run_read, .reads_only = true };
static const struct op_kind blocker_kind = { .run = run_blocker };

static int64_t stored_count(struct engine *engine)
{
    int64_t count = -1;
    struct op op = { .kind = &read_kind, .input = &count };

    assert_int_equal(engine_call(engine, &op), RC_OK);
    return count;
}

/* Offers the operations while the engine is busy, so that they make one group. */
static void run_together(struct engine *engine, struct op *ops, size_t count)
{
    static struct op blocker;
    size_t accepted = 0;

    blocker = (struct op){ .kind = &blocker_kind };
    engine_submit(engine, &blocker);
    sem_wait(&entered);
    for (size_t i = 0; i < count; i++) {
        ops[i].kind = &add_kind;
        ops[i].done = note_answer;
        accepted += engine_try_submit(engine, &ops[i]) == RC_OK;
    }
    sem_post(&gate);
    for (size_t i = 0; i < accepted; i++)
        sem_wait(&answered);
}

TEST(waiting_operations_share_one_commit)
{
    struct engine *engine = start_engine(100);
    struct op ops[50] = { 0 };

    run_together(engine, ops, COUNT_OF(ops));
    assert_int_equal(engine_stats(engine).commits, 2); /* the blocker's, and theirs */
    assert_int_equal(stored_count(engine), 50);
    engine_free(engine);
}

static void run_long_read(struct txn *txn, struct op *op)
{
    (void)op;
    clock_sleep_ms(100);
    db_query_int(txn->db, "SELECT 1", DB_NO_ARGS);
    if (!db_failed(txn->db))
        run_blocker(txn, op);
}

TEST(slow_reads_leave_the_quick_readers_free)
{
    static const struct op_kind long_kind = { .run = run_long_read, .reads_only = true };
    struct engine *engine = start_engine(100);
    struct op ops[4] = { 0 };

    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        ops[i] = (struct op){ .kind = &long_kind, .done = note_answer };
        engine_submit(engine, &ops[i]);
    }
    sem_wait(&entered);
    sem_wait(&entered);
    assert_int_equal(stored_count(engine), 0);

    for (size_t i = 0; i < COUNT_OF(ops); i++)
        sem_post(&gate);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        sem_wait(&answered);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        assert_int_equal(ops[i].err.rc, RC_OK);
    engine_free(engine);
}

TEST(a_failure_stays_with_the_operation_that_caused_it)
{
    struct engine *engine = start_engine(100);
    struct op ops[3] = { [1] = { .input = "DELETE FROM no_such_table" } };

    run_together(engine, ops, COUNT_OF(ops));
    assert_int_equal(ops[0].err.rc, RC_OK);
    assert_int_equal(ops[1].err.rc, RC_INTERNAL);
    assert_int_equal(ops[2].err.rc, RC_OK);
    assert_int_equal(stored_count(engine), 2);
    assert_int_equal(committed_hooks, 2);
    engine_free(engine);
}

TEST(operations_past_the_limit_are_refused_and_store_nothing)
{
    struct engine *engine = start_engine(4);
    struct op ops[5] = { 0 };

    run_together(engine, ops, COUNT_OF(ops));
    assert_int_equal(ops[3].err.rc, RC_OK);
    assert_int_equal(ops[4].err.rc, RC_UNAVAILABLE);
    assert_int_equal(stored_count(engine), 4);
    engine_free(engine);
}

static enum rc migrate(struct db *db, size_t version, const char *second_step, struct err *err)
{
    const struct db_step first[] = { { .sql = "CREATE TABLE t (a BIGINT)" },
                                     { .sql = "INSERT INTO t VALUES (7)" } };
    const struct db_step second[] = { { .sql = "UPDATE t SET a = a * 6" }, { .sql = second_step } };
    const struct db_migration *migrations[] = { &(struct db_migration){ first, 2 },
                                                &(struct db_migration){ second, 2 } };

    return db_migrate(db, &(struct db_schema){ .migrations = migrations, .version = version }, err);
}

TEST(a_migration_happens_once_and_whole_or_not_at_all)
{
    struct db *db;
    struct err err;

    assert_int_equal(db_open(store_url(), DB_MAINTAIN, &db, &err), RC_OK);
    assert_int_equal(migrate(db, 1, NULL, &err), RC_OK);
    assert_int_equal(migrate(db, 2, "NOT SQL", &err), RC_INTERNAL);
    assert_int_equal(migrate(db, 2, "ALTER TABLE t ADD b BIGINT", &err), RC_OK);
    assert_int_equal(migrate(db, 2, "ALTER TABLE t ADD b BIGINT", &err), RC_OK);
    assert_int_equal(db_query_int(db, "SELECT a FROM t", DB_NO_ARGS), 42);

    assert_int_equal(migrate(db, 1, NULL, &err), RC_UNAVAILABLE);
    assert_contains(err.detail, "newer bida");
    db_close(db);
}

/* Another node notices a signal only if its stamp differs from the one that it last read. */
static void run_many_signals(struct txn *txn, struct op *op)
{
    uint16_t stamps[WAKEUP_BUCKETS];
    int64_t *repeats = op->input;
    struct map seen = map_in(txn->arena);
    uint64_t wait_key = txn_wait_key("test", "tenant", "name");

    wakeups_init(stamps);
    txn_signal(txn, wait_key, 0);
    for (int i = 0; i < 5000; i++) {
        wakeups_send(stamps, txn);

        int64_t stamp = stamps[wakeup_bucket(wait_key)];

        *repeats += map_get_id(&seen, stamp) == NULL ? 0 : 1;
        map_put_id(&seen, stamp, op);
    }
}

TEST(a_stamp_for_other_nodes_does_not_repeat_in_thousands_of_signals)
{
    struct engine *engine = start_engine(100);
    int64_t repeats = 0;
    struct op op = { .kind = OP_WRITE(run_many_signals), .input = &repeats };

    assert_int_equal(engine_call(engine, &op), RC_OK);
    assert_int_equal(repeats, 0);
    engine_free(engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(waiting_operations_share_one_commit),
        RUN(slow_reads_leave_the_quick_readers_free),
        RUN(a_failure_stays_with_the_operation_that_caused_it),
        RUN(operations_past_the_limit_are_refused_and_store_nothing),
        RUN(a_migration_happens_once_and_whole_or_not_at_all),
        RUN(a_stamp_for_other_nodes_does_not_repeat_in_thousands_of_signals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
