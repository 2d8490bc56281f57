#include "engine/engine.h"

#include <semaphore.h>

#include "db/schema.h"
#include "engine/worker.h"

#define READER_COUNT 2
#define MAX_WORKERS 8

struct engine {
    struct arena *arena;
    size_t max_waiting;
    struct backlog writes;
    struct backlog reads;
    struct vitals vitals;
    struct worker workers[MAX_WORKERS]; /* the first one writes */
    size_t worker_count;
};

static enum rc add_worker(struct engine *engine, const char *url, enum db_access access,
                          struct err *err)
{
    struct worker *worker = &engine->workers[engine->worker_count];

    REQUIRE(engine->worker_count < MAX_WORKERS);
    if (db_open(url, access, &worker->db, err) != RC_OK)
        return err->rc;

    worker->access = access;
    worker->backlog = access == DB_READ_ONLY ? &engine->reads : &engine->writes;
    worker->vitals = &engine->vitals;
    engine->worker_count++;
    return RC_OK;
}

static enum rc open_store(struct engine *engine, const char *url, struct err *err)
{
    enum rc rc = add_worker(engine, url, DB_READ_WRITE, err);

    if (rc == RC_OK)
        rc = db_migrate(engine->workers[0].db, &bida_schema, err);
    for (int i = 0; i < READER_COUNT && rc == RC_OK; i++)
        rc = add_worker(engine, url, DB_READ_ONLY, err);
    return rc;
}

static void close_store(struct engine *engine)
{
    /* The first writer goes last: SQLite folds its log into the file when the last one closes. */
    while (engine->worker_count > 0)
        db_close(engine->workers[--engine->worker_count].db);

    backlog_fini(&engine->writes);
    backlog_fini(&engine->reads);
    pthread_mutex_destroy(&engine->vitals.lock);
    arena_free(engine->arena);
}

enum rc engine_new(const struct engine_settings *settings, struct engine **engine, struct err *err)
{
    struct arena *arena = arena_new();
    struct engine *made = arena_zalloc(arena, sizeof *made);

    made->arena = arena;
    made->max_waiting = settings->max_waiting;
    backlog_init(&made->writes);
    backlog_init(&made->reads);
    pthread_mutex_init(&made->vitals.lock, NULL);

    *engine = NULL;
    if (open_store(made, settings->store_url, err) != RC_OK) {
        close_store(made);
        return err->rc;
    }

    for (size_t i = 0; i < made->worker_count; i++)
        worker_start(&made->workers[i]);
    *engine = made;
    return RC_OK;
}

static struct backlog *backlog_for(struct engine *engine, const struct op *op)
{
    return op->kind->reads_only ? &engine->reads : &engine->writes;
}

void engine_submit(struct engine *engine, struct op *op)
{
    backlog_add(backlog_for(engine, op), op, SIZE_MAX);
}

enum rc engine_offer(struct engine *engine, struct op *op)
{
    if (backlog_add(backlog_for(engine, op), op, engine->max_waiting))
        return RC_OK;
    return err_coded(&op->err, RC_UNAVAILABLE, "overloaded",
                     "%zu operations are waiting already, which is the limit", engine->max_waiting);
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
        continue; /* a signal interrupted it */

    op->owner = NULL;
    sem_destroy(&answered);
    return op->err.rc;
}

void engine_nudge(struct engine *engine, struct op *op)
{
    backlog_nudge(&engine->writes, op);
}

enum rc engine_health(struct engine *engine, struct err *err)
{
    pthread_mutex_lock(&engine->vitals.lock);
    *err = engine->vitals.fault;
    pthread_mutex_unlock(&engine->vitals.lock);
    return err->rc;
}

struct engine_stats engine_stats(struct engine *engine)
{
    size_t waiting = backlog_ready_count(&engine->writes) + backlog_ready_count(&engine->reads);

    return (struct engine_stats){
        .commits = engine->vitals.commits,
        .operations = engine->vitals.operations,
        .rollbacks = engine->vitals.rollbacks,
        .waiting = (int64_t)waiting,
    };
}

const char *engine_store_name(const struct engine *engine)
{
    return db_name(engine->workers[0].db);
}

void engine_begin_stop(struct engine *engine)
{
    backlog_stop(&engine->writes);
}

void engine_free(struct engine *engine)
{
    if (engine == NULL)
        return;

    backlog_close(&engine->reads);
    backlog_close(&engine->writes);
    for (size_t i = 0; i < engine->worker_count; i++)
        pthread_join(engine->workers[i].thread, NULL);
    close_store(engine);
}
