/* worker.h - one thread and its connection, which runs groups of operations. Private to engine/. */
#ifndef CORE_ENGINE_WORKER_H
#define CORE_ENGINE_WORKER_H

#include "core/engine/backlog.h"
#include "core/engine/store_health.h"

/* Each backlog has its own workers, so that slow reads can delay only each other. */
struct backlogs {
    struct backlog writes;
    struct backlog reads;
    struct backlog slow_reads;
    struct backlog listening; /* has only the wakeup listener, so no read delays it */
};

struct backlog *backlog_for(struct backlogs *backlogs, const struct op_kind *kind);

struct worker {
    struct db *db;
    enum db_access access;
    struct backlog *backlog;
    struct backlogs *all; /* for an operation that goes on elsewhere */
    struct store_health *store_health;
    struct id_pool *id_pool;
    struct wakeups wakeups;
    pthread_t thread;
};

/* Starts the thread, which ends when the backlog is closed and empty. */
void worker_start(struct worker *worker);

#endif
