/* engine.h - runs operations against the store, and answers each only once its commit is on disk.
 * Any thread may submit. Only the thread that starts the server creates and frees the engine. */
#ifndef CORE_ENGINE_ENGINE_H
#define CORE_ENGINE_ENGINE_H

#include "core/engine/op.h"

struct engine;

struct overload_settings {
    int64_t delay_ms; /* the wait at which bulk work is refused */
    double load;      /* the load average that does the same; 0 for none */
};

struct engine_settings {
    const char *store_url;
    size_t max_waiting; /* the limit on ready operations; long polls do not count */
    struct overload_settings overload;
};

struct engine_stats {
    int64_t commits;
    int64_t operations;
    int64_t statements;
    int64_t rollbacks;
    int64_t waiting;
    int64_t waited_ms; /* the longest wait of the ready operations */
    int64_t shed[URGENCY_COUNT];
};

/* Opens and migrates the store, and starts the threads. */
MUST_USE enum rc engine_new(const struct engine_settings *settings, struct engine **engine,
                            struct err *err);

/* Queues one of bida's own operations. It is never refused. */
void engine_submit(struct engine *engine, struct op *op);

/* Checks that a client's operation would be accepted at present, and fills op->err if not. */
MUST_USE enum rc engine_admit(struct engine *engine, struct op *op);

/* Queues a client's operation. On overload, or if the store is unreachable, it fills op->err and
 * `done` is not called. */
MUST_USE enum rc engine_try_submit(struct engine *engine, struct op *op);

/* Runs an operation and waits for its answer. It sets `done` and `owner`. */
MUST_USE enum rc engine_call(struct engine *engine, struct op *op);

/* Makes a waiting operation run again soon, whatever it waits for. */
void engine_wake(struct engine *engine, struct op *op);

/* Ends the wait of an operation early, because its client has gone. */
void engine_end_wait(struct engine *engine, struct op *op);

/* Returns RC_OK, or the reason why the store cannot be written at present. */
MUST_USE enum rc engine_health(struct engine *engine, struct err *err);

struct engine_stats engine_stats(struct engine *engine);

/* Returns the store's URL without its password. */
const char *engine_store_name(const struct engine *engine);

/* Ends every wait, and tells operations to start no new work. They still run. */
void engine_begin_stop(struct engine *engine);

/* Runs what is still queued, then closes the store. NULL is allowed. */
void engine_free(struct engine *engine);

#endif
