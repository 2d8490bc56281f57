/* backlog.h - the operations that are not running: those that are ready, by urgency and then in
 * order of arrival, and those asleep until a signal or a time. Any thread; it has its own lock.
 * Private to engine/. */
#ifndef ENGINE_BACKLOG_H
#define ENGINE_BACKLOG_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/engine/wakeups.h"

/* The ready operations of one urgency. */
struct ready_line {
    struct op *first;
    struct op **last_link;
    atomic_int_fast64_t first_ready_at_ms; /* UNLIMITED if it is empty; read without the lock */
};

struct backlog {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct ready_line lines[URGENCY_COUNT];
    size_t ready_count;
    size_t turn_count;
    bool last_ran_alone;
    bool is_running_large;
    size_t turns_since_large;
    struct op *first_asleep;
    struct op **last_asleep_link;
    int64_t next_wake_ms;
    int64_t longest_sleep_ms;

    /* A signal can come while its waiter is still running, and must not be missed. */
    int64_t wakeup_count;
    int64_t last_counts[WAKEUP_COUNT];
    bool is_stopping;
    bool is_closing;
};

/* Operations that run in one transaction. */
struct group {
    struct list ops;
    bool is_stopping;
    bool is_contended; /* it is one operation, which has met a lock before */
    bool is_large;     /* it is one large list; backlog_end_large must follow */
};

void backlog_init(struct backlog *backlog);
void backlog_fini(struct backlog *backlog);

/* False, and nothing is added, if `limit` operations are ready already. */
bool backlog_add(struct backlog *backlog, struct op *op, size_t limit);

/* Waits for work, and takes about `max_weight` of it, the most urgent first. It also takes one
 * operation of each urgency, so that none starves. False once the backlog is closed and empty. */
bool backlog_take(struct backlog *backlog, size_t max_weight, struct group *group);

void backlog_end_large(struct backlog *backlog);

/* Puts `ops` to sleep as their sequels ask, then applies the signals of `txn`, which has committed
 * or is NULL. */
void backlog_return(struct backlog *backlog, const struct list *ops, const struct txn *txn);

/* Wakes whatever waits on the bells that have rung. */
void backlog_wake_all(struct backlog *backlog, const bool has_sent_wakeup[WAKEUP_COUNT]);

/* Wakes `op` if it is asleep, and keeps it from falling asleep if it is running. */
void backlog_nudge(struct backlog *backlog, struct op *op);

size_t backlog_ready_count(struct backlog *backlog);

/* The longest that any ready operation of this urgency, or a higher one, has waited. */
int64_t backlog_waited_ms(const struct backlog *backlog, enum urgency urgency);

/* Wakes everything; from now on nothing sleeps. */
void backlog_stop(struct backlog *backlog);

/* Also lets backlog_take return false. */
void backlog_close(struct backlog *backlog);

#endif
