/* internal.h - the parts of the engine, which only the files in engine/ use. The functions that
 * take a connection or a transaction are for its thread. Any thread may call the others. */
#ifndef CORE_ENGINE_INTERNAL_H
#define CORE_ENGINE_INTERNAL_H

#include "core/engine/backlog.h"
#include "core/engine/engine.h"

#define MAX_WORKERS 8

/* The connections of a node share this range. Its reservation has committed. */
struct id_pool {
    pthread_mutex_t lock;
    struct id_range range;
};

/* Reserves a range in the open transaction. It locks a row that every node needs. */
struct id_range ids_reserve(const struct txn *txn);

/* Returns an id, or 0 if the pool is empty or too old. */
int64_t id_pool_take(struct id_pool *pool, int64_t now_ms);

/* Tells whether the pool may run out during the next commit. */
bool id_pool_is_low(struct id_pool *pool, int64_t now_ms);

/* Takes what is left of a range whose reservation has committed. */
void id_pool_refill(struct id_pool *pool, struct id_range range);

/* Overload is measured by how long work has waited, and not by how much of it there is: a thousand
 * claims take one commit, but ten large lists may take a second. */
struct overload {
    struct overload_settings settings;
    atomic_int_fast64_t load_read_at_ms;
    _Atomic double load;
    atomic_int_fast64_t logged_at_ms;
    atomic_int_fast64_t shed[URGENCY_COUNT];
};

/* Refuses work of this urgency if the engine is overloaded. `waited_ms` is the longest wait of the
 * work that would run before it. */
MUST_USE enum rc overload_check(struct overload *overload, enum urgency urgency, int64_t waited_ms,
                                struct err *err);

struct store_health {
    pthread_mutex_t lock;
    struct err fault; /* why the store cannot be written; RC_OK if it can */
    atomic_bool has_fault;
    atomic_bool is_unreachable;              /* it cannot be read either */
    atomic_int_fast64_t recovering_until_ms; /* by the steady clock */
};

/* Call it after each transaction. It logs only when the store starts or stops failing. */
void store_health_record(struct store_health *health, const struct db *db, enum db_access access,
                         const struct err *outcome);

/* contention.c keeps a row that stays locked from holding up the work that does not need it. */

struct contention {
    atomic_int_fast64_t long_lock_until_ms; /* by the steady clock */
    atomic_int_fast64_t logged_at_ms;
};

/* Whether a row has lately stayed locked for a whole wait. A group of ordinary work must then wait
 * for no lock, as any one of its operations may want that row. */
bool contention_has_long_lock(const struct contention *contention);

/* Call it when a group that may wait has failed with RC_CONTENDED after `tried_ms`. */
void contention_note_failure(struct contention *contention, const struct db *db,
                             const struct op_group *group, int64_t tried_ms);

/* Splits a group that has hit a lock in two, and keeps operations with one row_key together.
 * Returns false if it cannot be split. */
bool contention_split(const struct op_group *group, struct op_group halves[2]);

/* Returns how long an operation should sleep that first hit a lock at that time. */
int64_t contention_pause_ms(int64_t since_ms);

/* Sets the stamps of a writer that is starting. */
void wakeups_init(uint16_t stamps[WAKEUP_BUCKETS]);

/* Changes the stamps of the transaction's signals. A writer calls it just before the commit. */
void wakeups_send(uint16_t stamps[WAKEUP_BUCKETS], struct txn *txn);

/* This operation polls the stamps of all writers. It runs on a reader until the engine stops. */
struct wakeup_listener {
    struct op op;
    struct backlog *backlog;
    uint64_t digests[WAKEUP_BUCKETS]; /* for each bucket, a digest of all the rows */
};

void wakeup_listener_init(struct wakeup_listener *listener, struct backlog *backlog);

/* Each backlog has its own workers, so that slow reads can delay only each other. */
enum backlog_kind {
    BACKLOG_WAKEUPS, /* has only the wakeup listener, so no read delays it */
    BACKLOG_READS,
    BACKLOG_SLOW_READS,
    BACKLOG_WRITES,
    BACKLOG_COUNT,
};

/* Only commit_delay.c uses its members, which start as zeros. */
struct commit_delay {
    int64_t sync_us; /* an estimate */
    size_t awaited_count;
    bool is_burst;
};

/* A worker is one thread and its connection. It runs the groups of one backlog. */
struct worker {
    struct engine *engine;
    struct backlog *backlog;
    struct db *db;
    enum db_access access;
    uint16_t stamps[WAKEUP_BUCKETS];
    struct commit_delay commit_delay;
    pthread_t thread;
};

/* Call the first after a writer's commit, before its replies leave. The second then waits, if that
 * is likely to save commits. `group_us` is how long the whole group has taken. */
void commit_delay_plan(struct worker *worker, const struct op_group *group, int64_t commit_us);
void commit_delay_wait(struct worker *worker, int64_t group_us);

struct engine {
    struct arena *arena;
    size_t max_waiting;
    struct backlog backlogs[BACKLOG_COUNT];
    struct wakeup_listener listener;
    struct id_pool id_pool;
    struct store_health store_health;
    struct overload overload;
    struct contention contention;
    struct worker workers[MAX_WORKERS]; /* the first one writes */
    size_t worker_count;

    atomic_int_fast64_t commits;
    atomic_int_fast64_t rollbacks;
    atomic_int_fast64_t operations;
    atomic_int_fast64_t statements;
};

struct backlog *backlog_for(struct engine *engine, const struct op_kind *kind);

/* Starts the thread, which ends when its backlog is closed and empty. */
void worker_start(struct worker *worker);

#endif
