/* txn.h - what an operation has while it runs: the open transaction, the time, and ways to ask
 * for things to happen once the commit is safe. Only on the engine thread that runs it. */
#ifndef ENGINE_TXN_H
#define ENGINE_TXN_H

#include "base/map.h"
#include "base/os/log.h"
#include "core/engine/ids.h"
#include "core/engine/op.h"
#include "db/table.h"

struct signal {
    uint64_t wait_key;
    int64_t delay_ms;
};

struct txn {
    struct db *db;
    struct arena *arena; /* lasts until the commit's hooks have run */
    int64_t now_ms;      /* by the store's clock, as the transaction began */
    bool is_stopping;    /* start no new work */
    bool is_recovering;  /* the store has just been failing, so reports may be held up */
    bool is_in_doubt;    /* for hooks: the commit failed, but may have been stored */

    /* The engine's own. */
    struct id_pool *id_pool;
    struct id_block ids; /* reserved by this transaction, if the pool ran out */
    struct map signals_by_key;
    struct list signals;
    struct map counters_by_name;
    struct list counters;
    struct list closers;
    struct list hooks;
};

/* A positive number that this store has never given out, even if it was restored from a backup.
 * Ids rise with time but do not commit in order, so they cannot mark progress. */
int64_t txn_new_id(struct txn *txn);

/* Calls `hook` when the transaction has ended, before any operation is answered. */
void txn_on_end(struct txn *txn, void (*hook)(void *subject, bool committed), void *subject);

/* Copies `pending` over `committed` if the transaction commits. An operation that takes several
 * commits keeps its progress so, as any one of them may be run again. */
void txn_keep_on_commit(struct txn *txn, void *committed, const void *pending, size_t size);

/* Calls `closer` inside the transaction, once all its operations have run. It is for work that is
 * gathered from many of them. */
void txn_on_closing(struct txn *txn, void (*closer)(struct txn *txn, void *subject), void *subject);

/* The subject with which `closer` was added to this transaction, or NULL. */
void *txn_closing_subject(const struct txn *txn, void (*closer)(struct txn *txn, void *subject));

/* Logs if the transaction commits. */
void txn_log(struct txn *txn, enum log_level level, const char *format, ...) PRINTF_LIKE(3);

/* Names something to wait for. Two topics may collide, which only wakes a waiter in vain. */
uint64_t txn_wait_key(const char *kind, const char *tenant, const char *name);

/* After the commit, wakes the operations on any node that wait for `topic`, about `delay_ms` later.
 */
void txn_signal(struct txn *txn, uint64_t wait_key, int64_t delay_ms);

/* False once the operation's time is up, or the server is stopping. */
bool txn_may_wait(const struct txn *txn, const struct op *op);

/* Holds back the answer, and runs the operation again when `topic` is signalled, `delay_ms` has
 * passed or its own time is up. Wake-ups can be early. */
void txn_wait(struct op *op, uint64_t wait_key, int64_t delay_ms);

/* Holds back the answer, and goes on as `kind` in a later commit. The operation has stored
 * something, so from now on a failure is reported as an unknown outcome. */
void txn_continue(struct op *op, const struct op_kind *kind);

/* The same for an operation that has stored nothing in this transaction. */
void txn_hand_over(struct op *op, const struct op_kind *kind);

/* Runs operations inside this one's transaction, in their order. None of them may wait. */
void txn_run_in_order(struct txn *txn, const struct list *ops);

/* The rest is for the engine. */

/* Runs operations that are all of one kind. */
void txn_run_alike(struct txn *txn, const struct list *ops);

void txn_begin(struct txn *txn, struct db *db, struct id_pool *id_pool);

void txn_run_closers(struct txn *txn);

/* Writes the counters, commits and runs the hooks. */
MUST_USE enum rc txn_commit(struct txn *txn, struct err *err);

/* How soon the transaction asked for `topic` to be woken; UNLIMITED if it did not. */
int64_t txn_signalled(const struct txn *txn, uint64_t wait_key);

void txn_fini(struct txn *txn);

#endif
