/* txn.h - what an operation has while it runs: the open transaction, the time, and ways to act once
 * the commit is safe. Only the engine thread that runs the operation may call it. */
#ifndef CORE_ENGINE_TXN_H
#define CORE_ENGINE_TXN_H

#include "base/map.h"
#include "base/os/log.h"
#include "core/engine/op.h"
#include "db/table.h"

struct id_range {
    int64_t next;
    int64_t end;
    int64_t reserved_at_ms;
};

struct wait_signal {
    uint64_t wait_key;
    int64_t delay_ms;
};

struct txn {
    struct db *db;
    struct arena *arena;   /* lasts until the txn_on_end callbacks have run */
    int64_t now_ms;        /* by the store's clock (calendar.h), as the transaction began */
    int64_t date_ms;       /* the date at that moment */
    bool has_date_stepped; /* and the step is not yet on record */
    bool is_stopping;      /* the server is stopping, so start no new work */
    bool is_recovering;    /* the store has just been failing, so reports may be late */
    bool is_in_doubt;      /* for txn_on_end: the commit failed, but may have been stored */

    /* Only the engine uses these. */
    struct id_pool *id_pool;
    struct id_range ids; /* reserved by this transaction, if the pool ran out */
    struct map signals_by_key;
    struct list signals;
    struct map counters_by_name;
    struct list counters;
    struct list deferred;
    struct list on_end;
};

/* Returns the store's time at which a date will come, unless the date steps again. */
static inline int64_t txn_time_of(const struct txn *txn, int64_t date_ms)
{
    return date_ms - txn->date_ms + txn->now_ms;
}

/* Returns a positive number that this store has never given out, even if it was restored from a
 * backup. Ids rise with time but do not commit in order, so they cannot mark progress. */
int64_t txn_new_id(struct txn *txn);

/* Calls `call` when the transaction has ended, before any operation is answered. */
void txn_on_end(struct txn *txn, void (*call)(void *subject, bool committed), void *subject);

/* Copies `pending` over `committed` if the transaction commits. An operation that takes several
 * commits keeps its progress this way, because any one of them may be run again. */
void txn_copy_on_commit(struct txn *txn, void *committed, const void *pending, size_t size);

typedef void deferred_call(struct txn *txn, void *subject);

/* Calls `call` inside the transaction, once the operations of `stage` have run. If that stage is
 * over, it is called after the present one. Use it for work that is collected from many
 * operations. */
void txn_defer(struct txn *txn, enum op_stage stage, deferred_call *call, void *subject);

/* Returns the subject with which `call` was deferred, or NULL if it is not, or has returned. */
void *txn_deferred_subject(const struct txn *txn, deferred_call *call);

/* Writes the line only if the transaction commits. */
void txn_log(struct txn *txn, enum log_level level, const char *format, ...) PRINTF_LIKE(3);

/* Names something to wait for. Two keys may collide, which only wakes a waiter needlessly. */
uint64_t txn_wait_key(const char *kind, const char *tenant, const char *name);

/* Wakes the operations on any node that wait for `wait_key`, about `delay_ms` after the commit. */
void txn_signal(struct txn *txn, uint64_t wait_key, int64_t delay_ms);

/* Returns false once the operation's time is up, or the server is stopping. */
bool txn_may_wait(const struct txn *txn, const struct op *op);

/* Delays the answer, and runs the operation again when `wait_key` is signalled, `delay_ms` has
 * passed or its own time is up. It may be woken early. */
void txn_wait(struct op *op, uint64_t wait_key, int64_t delay_ms);

/* Delays the answer, and goes on as `kind` in a later commit. The operation has stored something,
 * so any later failure is reported as an unknown outcome. */
void txn_continue(struct op *op, const struct op_kind *kind);

/* Does the same for an operation that has stored nothing in this transaction. */
void txn_hand_over(struct op *op, const struct op_kind *kind);

/* Runs other operations inside this transaction, in their order. None of them may wait. */
void txn_run_in_order(struct txn *txn, const struct list *ops);

/* Only the engine and the auditor call the functions below. */

void txn_run_same_kind(struct txn *txn, const struct list *ops);

void txn_begin(struct txn *txn, struct db *db, struct id_pool *id_pool);

void txn_run_deferred(struct txn *txn, enum op_stage ended);

/* Writes the counters, commits, and runs the txn_on_end callbacks. */
MUST_USE enum rc txn_commit(struct txn *txn, struct err *err);

void txn_fini(struct txn *txn);

#endif
