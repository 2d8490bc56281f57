/* backlog.h - the operations that are not running. Ready ones are kept by urgency, and then in
 * order of arrival. The others sleep until a signal or a time. Any thread may call it, as it has
 * its own lock. It is private to engine/. */
#ifndef CORE_ENGINE_BACKLOG_H
#define CORE_ENGINE_BACKLOG_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/engine/txn.h"

/* Wait keys are hashed into this many buckets. */
#define WAKEUP_BUCKETS 128

static inline size_t wakeup_bucket(uint64_t wait_key)
{
    return wait_key % WAKEUP_BUCKETS;
}

struct ready_list {
    struct op *first;
    struct op **last_link;
    atomic_int_fast64_t first_ready_at_ms; /* UNLIMITED if it is empty; read without the lock */
};

struct backlog {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct ready_list ready[URGENCY_COUNT];
    struct ready_list contended; /* these have hit a lock; their wait is no sign of overload */
    size_t ready_count;
    size_t awaited_count; /* until this many are ready, an arrival wakes no worker */
    size_t round_robin;
    bool last_was_contended;
    int64_t may_wait_at_ms; /* when a contended group may next wait for its lock */
    bool is_running_large;
    size_t groups_since_large;
    struct op *first_asleep;
    struct op **last_asleep_link;
    int64_t next_wake_ms;
    int64_t max_sleep_ms;

    /* A signal can come while its waiter is still running. To notice that, each set of signals gets
     * a sequence number, and each bucket keeps the number of its last signal. */
    int64_t signal_seq;
    int64_t last_signal_seq[WAKEUP_BUCKETS];
    bool is_stopping;
    bool is_closing;
};

/* The operations of a group run in one transaction. */
struct op_group {
    struct list ops;
    bool is_stopping;
    bool is_contended; /* it has hit a lock before, and is one operation or has one row_key */
    bool has_turn;     /* it is the one such group that may wait; backlog_end_turn must follow */
    bool is_nowait;    /* the worker sets this */
    bool is_large;     /* it is one large operation; backlog_end_large must follow */
};

void backlog_init(struct backlog *backlog);
void backlog_fini(struct backlog *backlog);

/* Returns false, and adds nothing, if `limit` operations are ready already. */
bool backlog_add(struct backlog *backlog, struct op *op, size_t limit);

/* Waits for work, and takes about `max_weight` of it, the most urgent first. It takes at least one
 * operation of each urgency, so none starves. Returns false if the backlog is closed and empty. */
bool backlog_take(struct backlog *backlog, size_t max_weight, struct op_group *group);

/* Waits until `count` operations are ready, or until that time of the steady clock. */
void backlog_await(struct backlog *backlog, size_t count, int64_t until_us);

void backlog_end_large(struct backlog *backlog);
void backlog_end_turn(struct backlog *backlog, bool has_committed);

/* Puts `ops` to sleep as their continuations ask. Then it applies the signals of `txn`, which has
 * committed or is NULL. */
void backlog_return(struct backlog *backlog, const struct list *ops, const struct txn *txn);

/* Wakes the operations that wait on a bucket that has changed. */
void backlog_wake_all(struct backlog *backlog, const bool has_changed[WAKEUP_BUCKETS]);

/* Wakes `op` if it is asleep, and keeps it from falling asleep if it is running. */
void backlog_wake(struct backlog *backlog, struct op *op);

size_t backlog_ready_count(struct backlog *backlog);

/* Returns the longest wait of any ready operation that has this urgency or a higher one. */
int64_t backlog_waited_ms(const struct backlog *backlog, enum urgency urgency);

/* Wakes every operation, and lets none sleep again. */
void backlog_stop(struct backlog *backlog);

/* Does the same, and lets backlog_take return false once the backlog is empty. */
void backlog_close(struct backlog *backlog);

#endif
