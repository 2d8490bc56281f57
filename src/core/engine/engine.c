#include "core/engine/engine.h"

#include <semaphore.h>

#include "base/clock.h"
#include "core/engine/internal.h"
#include "db/migrations/copy_store.h"
#include "db/schema.h"

#define READER_COUNT 2
#define SLOW_READER_COUNT 2

/* One writer can go on while the other waits for the database server or for a lock. */
#define SHARED_WRITER_COUNT 2

/* No signal comes when a transaction that has locked rows is rolled back, or its node dies. */
#define SHARED_MAX_SLEEP_MS (2 * SECOND_MS)

static enum rc add_workers(struct engine *engine, const char *url, enum backlog_kind kind,
                           int count, struct err *err)
{
    for (int i = 0; i < count; i++) {
        struct worker *worker = &engine->workers[engine->worker_count];

        REQUIRE(engine->worker_count < MAX_WORKERS);
        worker->engine = engine;
        worker->backlog = &engine->backlogs[kind];
        worker->access = kind == BACKLOG_WRITES ? DB_READ_WRITE : DB_READ_ONLY;
        if (db_open(url, worker->access, &worker->db, err) != RC_OK)
            return err->rc;
        engine->worker_count++;
    }
    return RC_OK;
}

static enum rc open_shared_writers(struct engine *engine, const char *url, struct err *err)
{
    if (add_workers(engine, url, BACKLOG_WRITES, SHARED_WRITER_COUNT, err) != RC_OK)
        return err->rc;
    engine->backlogs[BACKLOG_WRITES].max_sleep_ms = SHARED_MAX_SLEEP_MS;
    wakeup_listener_init(&engine->listener, &engine->backlogs[BACKLOG_WRITES]);
    backlog_add(&engine->backlogs[BACKLOG_WAKEUPS], &engine->listener.op, SIZE_MAX);
    return add_workers(engine, url, BACKLOG_WAKEUPS, 1, err);
}

static enum rc open_store(struct engine *engine, const char *url, struct err *err)
{
    struct db *migrator;

    if (db_open(url, DB_MAINTAIN, &migrator, err) != RC_OK)
        return err->rc;

    bool is_shared = db_is_shared(migrator);
    enum rc rc = db_migrate(migrator, &bida_schema, err);

    if (rc == RC_OK)
        rc = db_refuse_moved(migrator, err);

    /* The migrator stays open until the writers have slots, so that no copy starts in between. */
    if (rc == RC_OK && is_shared)
        rc = open_shared_writers(engine, url, err);
    db_close(migrator);

    if (rc == RC_OK && !is_shared)
        rc = add_workers(engine, url, BACKLOG_WRITES, 1, err);
    if (rc == RC_OK)
        rc = add_workers(engine, url, BACKLOG_READS, READER_COUNT, err);
    if (rc == RC_OK)
        rc = add_workers(engine, url, BACKLOG_SLOW_READS, SLOW_READER_COUNT, err);
    return rc;
}

static void close_store(struct engine *engine)
{
    /* The first writer closes last, as SQLite checkpoints its log when the last connection ends. */
    while (engine->worker_count > 0)
        db_close(engine->workers[--engine->worker_count].db);

    for (size_t i = 0; i < BACKLOG_COUNT; i++)
        backlog_fini(&engine->backlogs[i]);
    pthread_mutex_destroy(&engine->id_pool.lock);
    pthread_mutex_destroy(&engine->store_health.lock);
    arena_free(engine->arena);
}

enum rc engine_new(const struct engine_settings *settings, struct engine **engine, struct err *err)
{
    struct arena *arena = arena_new();
    struct engine *created = arena_zalloc(arena, sizeof *created);

    created->arena = arena;
    created->max_waiting = settings->max_waiting;
    created->overload.settings = settings->overload;
    for (size_t i = 0; i < BACKLOG_COUNT; i++)
        backlog_init(&created->backlogs[i]);
    pthread_mutex_init(&created->id_pool.lock, NULL);
    pthread_mutex_init(&created->store_health.lock, NULL);

    *engine = NULL;
    if (open_store(created, settings->store_url, err) != RC_OK) {
        close_store(created);
        return err->rc;
    }

    for (size_t i = 0; i < created->worker_count; i++)
        worker_start(&created->workers[i]);
    *engine = created;
    return RC_OK;
}

void engine_submit(struct engine *engine, struct op *op)
{
    backlog_add(backlog_for(engine, op->kind), op, SIZE_MAX);
}

enum rc engine_admit(struct engine *engine, struct op *op)
{
    int64_t waited_ms = backlog_waited_ms(backlog_for(engine, op->kind), op->urgency);

    /* The wakeup listener keeps trying the store, so a client need not wait for a time-out. */
    if (engine->store_health.is_unreachable && engine_health(engine, &op->err) != RC_OK)
        return op->err.rc;
    return overload_check(&engine->overload, op->urgency, waited_ms, &op->err);
}

enum rc engine_try_submit(struct engine *engine, struct op *op)
{
    size_t limit = op->urgency == URGENCY_VITAL ? SIZE_MAX : engine->max_waiting;

    if (engine_admit(engine, op) != RC_OK)
        return op->err.rc;
    op->is_from_client = true;
    if (backlog_add(backlog_for(engine, op->kind), op, limit))
        return RC_OK;
    engine->overload.shed[op->urgency]++;
    return err_coded(
        &op->err, RC_UNAVAILABLE, "overloaded",
        "the server is overloaded: %zu operations are already waiting, which is the limit",
        engine->max_waiting);
}

static void wake_caller(struct op *op)
{
    sem_post(op->owner);
}

enum rc engine_call(struct engine *engine, struct op *op)
{
    sem_t answered;

    sem_init(&answered, 0, 0);
    op->done = wake_caller;
    op->owner = &answered;
    engine_submit(engine, op);
    while (sem_wait(&answered) != 0)
        continue; /* A signal has interrupted the wait. */

    op->owner = NULL;
    sem_destroy(&answered);
    return op->err.rc;
}

void engine_wake(struct engine *engine, struct op *op)
{
    backlog_wake(&engine->backlogs[BACKLOG_WRITES], op);
}

void engine_end_wait(struct engine *engine, struct op *op)
{
    op->is_wait_ended = true;
    engine_wake(engine, op);
}

enum rc engine_health(struct engine *engine, struct err *err)
{
    pthread_mutex_lock(&engine->store_health.lock);
    *err = engine->store_health.fault;
    pthread_mutex_unlock(&engine->store_health.lock);
    return err->rc;
}

struct engine_stats engine_stats(struct engine *engine)
{
    struct backlog *writes = &engine->backlogs[BACKLOG_WRITES];
    struct backlog *reads = &engine->backlogs[BACKLOG_READS];
    struct engine_stats stats = {
        .commits = engine->commits,
        .operations = engine->operations,
        .statements = engine->statements,
        .rollbacks = engine->rollbacks,
        .waiting = (int64_t)(backlog_ready_count(writes) + backlog_ready_count(reads)),
        .waited_ms = max_i64(backlog_waited_ms(writes, URGENCY_BULK),
                             backlog_waited_ms(reads, URGENCY_BULK)),
    };

    for (size_t i = 0; i < URGENCY_COUNT; i++)
        stats.shed[i] = engine->overload.shed[i];
    return stats;
}

const char *engine_store_name(const struct engine *engine)
{
    return db_name(engine->workers[0].db);
}

void engine_begin_stop(struct engine *engine)
{
    backlog_stop(&engine->backlogs[BACKLOG_WRITES]);
}

void engine_free(struct engine *engine)
{
    if (engine == NULL)
        return;

    for (size_t i = 0; i < BACKLOG_COUNT; i++)
        backlog_close(&engine->backlogs[i]);
    for (size_t i = 0; i < engine->worker_count; i++)
        pthread_join(engine->workers[i].thread, NULL);
    close_store(engine);
}
