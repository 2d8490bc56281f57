/* worker.h - one thread and its connection, which runs groups of operations. Private to engine/. */
#ifndef ENGINE_WORKER_H
#define ENGINE_WORKER_H

#include <stdatomic.h>

#include "engine/backlog.h"

/* What the workers report about the store. Any thread. */
struct vitals {
    pthread_mutex_t lock;
    struct err fault; /* why the store cannot be written; RC_OK if it can */
    atomic_bool has_fault;
    atomic_int_fast64_t recovering_until_ms; /* by the steady clock */
    atomic_int_fast64_t commits;
    atomic_int_fast64_t operations;
    atomic_int_fast64_t rollbacks;
};

struct worker {
    struct db *db;
    enum db_access access;
    struct backlog *backlog;
    struct vitals *vitals;
    struct id_block ids;
    pthread_t thread;
};

/* Starts the thread, which ends when the backlog is closed and empty. */
void worker_start(struct worker *worker);

#endif
