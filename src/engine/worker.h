/* worker.h - one thread and its connection, which runs groups of operations. Private to engine/. */
#ifndef ENGINE_WORKER_H
#define ENGINE_WORKER_H

#include "engine/backlog.h"
#include "engine/vitals.h"

struct worker {
    struct db *db;
    enum db_access access;
    struct backlog *backlog;
    struct backlog *reads; /* for an operation that goes on as one that only reads */
    struct vitals *vitals;
    struct id_pool *id_pool;
    struct bells bells;
    pthread_t thread;
};

/* Starts the thread, which ends when the backlog is closed and empty. */
void worker_start(struct worker *worker);

#endif
