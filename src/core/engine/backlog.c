#include "core/engine/backlog.h"

#include "base/clock.h"

/* A bulk operation of this weight takes a tenth of a second or more. */
#define LARGE_WEIGHT 2048

/* This many other groups may run between two large operations. A login code needs two commits: one
 * that stores it, and one that leases it. */
#define GROUPS_BETWEEN_LARGE 4

/* Trying without a wait could go on for ever at a row that other nodes queue for. So after this
 * long, contended groups take turns to wait in the database, on one connection at most. */
#define TURN_AFTER_MS 100

static const enum urgency most_urgent_first[URGENCY_COUNT] = {
    URGENCY_VITAL,
    URGENCY_HIGH,
    URGENCY_NORMAL,
    URGENCY_BULK,
};

void backlog_init(struct backlog *backlog)
{
    pthread_condattr_t steady;

    *backlog = (struct backlog){
        .last_asleep_link = &backlog->first_asleep,
        .next_wake_ms = UNLIMITED,
        .max_sleep_ms = UNLIMITED,
        .contended = { .last_link = &backlog->contended.first },
    };
    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        backlog->ready[i].last_link = &backlog->ready[i].first;
        backlog->ready[i].first_ready_at_ms = UNLIMITED;
    }
    pthread_mutex_init(&backlog->lock, NULL);
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&backlog->has_work, &steady);
    pthread_condattr_destroy(&steady);
}

void backlog_fini(struct backlog *backlog)
{
    pthread_cond_destroy(&backlog->has_work);
    pthread_mutex_destroy(&backlog->lock);
}

static void append(struct op ***last_link, struct op *op)
{
    op->next = NULL;
    **last_link = op;
    *last_link = &op->next;
}

static void make_ready(struct backlog *backlog, struct op *op)
{
    struct ready_list *ready =
        op->contended_since_ms != 0 ? &backlog->contended : &backlog->ready[op->urgency];

    op->ready_at_ms = clock_steady_ms();
    if (ready->first == NULL)
        ready->first_ready_at_ms = op->ready_at_ms;
    append(&ready->last_link, op);
    backlog->ready_count++;
}

static void wake_no_later(struct backlog *backlog, struct op *op, int64_t at_ms)
{
    op->wake_at_ms = min_i64(op->wake_at_ms, at_ms);
    if (op->wake_at_ms < backlog->next_wake_ms) {
        backlog->next_wake_ms = op->wake_at_ms;
        pthread_cond_signal(&backlog->has_work);
    }
}

/* Each long poll is one sleeping operation, so there are thousands at most. One pass over them
 * costs far less than the commit that follows, so a list is enough and no heap is needed. */
static void wake_due_ops(struct backlog *backlog)
{
    int64_t now_ms = clock_steady_ms();
    struct op *op = backlog->first_asleep;

    if (now_ms < backlog->next_wake_ms && !backlog->is_stopping)
        return;

    backlog->first_asleep = NULL;
    backlog->last_asleep_link = &backlog->first_asleep;
    backlog->next_wake_ms = UNLIMITED;

    while (op != NULL) {
        struct op *next = op->next;

        if (op->wake_at_ms <= now_ms || backlog->is_stopping) {
            make_ready(backlog, op);
        } else {
            append(&backlog->last_asleep_link, op);
            backlog->next_wake_ms = min_i64(backlog->next_wake_ms, op->wake_at_ms);
        }
        op = next;
    }
}

bool backlog_add(struct backlog *backlog, struct op *op, size_t limit)
{
    pthread_mutex_lock(&backlog->lock);

    bool has_room = backlog->ready_count < limit;

    if (has_room)
        make_ready(backlog, op);

    bool wakes_worker = backlog->ready_count >= backlog->awaited_count;

    pthread_mutex_unlock(&backlog->lock);
    if (wakes_worker)
        pthread_cond_signal(&backlog->has_work);
    return has_room;
}

static void wait_until(struct backlog *backlog, int64_t until_us)
{
    struct timespec until = { until_us / US_PER_SECOND, until_us % US_PER_SECOND * NS_PER_US };

    pthread_cond_timedwait(&backlog->has_work, &backlog->lock, &until);
}

void backlog_await(struct backlog *backlog, size_t count, int64_t until_us)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->awaited_count = count;
    while (backlog->ready_count < count && clock_steady_us() < until_us && !backlog->is_stopping)
        wait_until(backlog, until_us);
    backlog->awaited_count = 0;
    pthread_mutex_unlock(&backlog->lock);
}

static bool is_large(const struct backlog *backlog, const struct op *op)
{
    return op->urgency == URGENCY_BULK && op->weight >= LARGE_WEIGHT && !op->kind->reads_only &&
           !backlog->is_stopping;
}

/* Does not count a large operation, those that wait behind it, or contended ones. */
static bool has_small_work(const struct backlog *backlog)
{
    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        const struct op *first = backlog->ready[i].first;

        if (first != NULL && !is_large(backlog, first))
            return true;
    }
    return false;
}

static bool has_work(const struct backlog *backlog)
{
    if (!backlog->is_running_large)
        return backlog->ready_count > 0;
    return has_small_work(backlog) || backlog->contended.first != NULL;
}

static void wait_for_work(struct backlog *backlog)
{
    wake_due_ops(backlog);
    while (!has_work(backlog) && !backlog->is_closing) {
        int64_t until_ms = min_i64(backlog->next_wake_ms, clock_steady_ms() + HOUR_MS);

        wait_until(backlog, until_ms * US_PER_MS);
        wake_due_ops(backlog);
    }
}

/* Returns the weight of the operation that it took. */
static size_t take_first(struct backlog *backlog, struct ready_list *ready, struct op_group *group)
{
    struct op *op = ready->first;

    ready->first = op->next;
    if (ready->first == NULL)
        ready->last_link = &ready->first;
    backlog->ready_count--;

    op->is_woken = false;
    op->signal_seq_at_start = backlog->signal_seq;
    list_append(&group->ops, op);
    return op->weight == 0 ? 1 : op->weight;
}

static void take_with_same_row(struct backlog *backlog, struct op_group *group)
{
    struct ready_list *contended = &backlog->contended;
    uint64_t row_key = contended->first->row_key;

    take_first(backlog, contended, group);
    if (row_key == 0)
        return;

    struct ready_list rest = { .first = contended->first };

    contended->first = NULL;
    contended->last_link = &contended->first;
    while (rest.first != NULL) {
        struct op *op = rest.first;

        if (op->row_key == row_key) {
            take_first(backlog, &rest, group);
        } else {
            rest.first = op->next;
            append(&contended->last_link, op);
        }
    }
}

static bool has_other_work(const struct backlog *backlog)
{
    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        const struct op *first = backlog->ready[i].first;

        if (first != NULL && !(backlog->is_running_large && is_large(backlog, first)))
            return true;
    }
    return false;
}

/* Contended work gets every second group, so it neither starves nor blocks other work. */
static bool take_contended(struct backlog *backlog, struct op_group *group)
{
    const struct op *first = backlog->contended.first;

    if (first == NULL || (backlog->last_was_contended && has_other_work(backlog)))
        return false;

    int64_t now_ms = clock_steady_ms();

    group->has_turn =
        now_ms >= backlog->may_wait_at_ms && now_ms >= first->contended_since_ms + TURN_AFTER_MS;
    if (group->has_turn)
        backlog->may_wait_at_ms = UNLIMITED;
    take_with_same_row(backlog, group);
    return true;
}

/* A large operation runs alone, and on one thread at a time, so that urgent work waits for at most
 * one of them. */
static bool take_large(struct backlog *backlog, struct op_group *group)
{
    struct ready_list *ready = &backlog->ready[URGENCY_BULK];

    if (ready->first == NULL || !is_large(backlog, ready->first) || backlog->is_running_large)
        return false;
    if (has_small_work(backlog) && backlog->groups_since_large++ < GROUPS_BETWEEN_LARGE)
        return false;

    take_first(backlog, ready, group);
    backlog->is_running_large = true;
    return true;
}

static void take_together(struct backlog *backlog, size_t max_weight, struct op_group *group)
{
    size_t weight = 0;

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        struct ready_list *ready = &backlog->ready[most_urgent_first[i]];

        while (ready->first != NULL && !is_large(backlog, ready->first)) {
            weight += take_first(backlog, ready, group);
            if (weight >= max_weight)
                break;
        }
    }
}

/* Serves the urgencies round-robin, so that none of them starves. */
static void take_one(struct backlog *backlog, struct op_group *group)
{
    for (size_t i = 0; i < URGENCY_COUNT && group->ops.count == 0; i++) {
        struct ready_list *ready = &backlog->ready[backlog->round_robin++ % URGENCY_COUNT];

        if (ready->first != NULL)
            take_first(backlog, ready, group);
    }
}

bool backlog_take(struct backlog *backlog, size_t max_weight, struct op_group *group)
{
    pthread_mutex_lock(&backlog->lock);
    wait_for_work(backlog);

    group->is_contended = take_contended(backlog, group);
    backlog->last_was_contended = group->is_contended;
    group->is_large = !group->is_contended && take_large(backlog, group);
    if (!group->is_contended && max_weight == 1)
        take_one(backlog, group);
    else if (!group->is_contended && !group->is_large)
        take_together(backlog, max_weight, group);

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        struct ready_list *ready = &backlog->ready[i];

        ready->first_ready_at_ms = ready->first == NULL ? UNLIMITED : ready->first->ready_at_ms;
    }
    if (backlog->ready_count > 0)
        pthread_cond_signal(&backlog->has_work); /* Another thread can take the rest. */

    group->is_stopping = backlog->is_stopping;
    pthread_mutex_unlock(&backlog->lock);
    return group->ops.count > 0;
}

void backlog_end_large(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->is_running_large = false;
    backlog->groups_since_large = 0;
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_end_turn(struct backlog *backlog, bool has_committed)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->may_wait_at_ms = has_committed ? 0 : clock_steady_ms() + DB_LOCK_WAIT_MS;
    pthread_mutex_unlock(&backlog->lock);
}

static void put_to_sleep(struct backlog *backlog, struct op *op, int64_t now_ms)
{
    bool was_signalled = backlog->last_signal_seq[wakeup_bucket(op->continuation.wait_key)] >
                         op->signal_seq_at_start;
    int64_t delay_ms = op->is_woken || was_signalled
                           ? 0
                           : min_i64(op->continuation.delay_ms, backlog->max_sleep_ms);

    /* An operation that has hit a lock sleeps for its full delay, even past its deadline. */
    bool has_deadline = op->wait_until_ms != 0 && op->contended_since_ms == 0;

    op->wake_at_ms = has_deadline ? op->wait_until_ms : UNLIMITED;
    append(&backlog->last_asleep_link, op);
    wake_no_later(backlog, op, now_ms + delay_ms);
}

static void apply_signals(struct backlog *backlog, const struct txn *txn, int64_t now_ms)
{
    backlog->signal_seq++;
    LIST_EACH (struct wait_signal, signal, &txn->signals)
        backlog->last_signal_seq[wakeup_bucket(signal->wait_key)] = backlog->signal_seq;
    for (struct op *op = backlog->first_asleep; op != NULL; op = op->next) {
        const struct wait_signal *signal =
            map_get_id(&txn->signals_by_key, (int64_t)op->continuation.wait_key);

        if (signal != NULL)
            wake_no_later(backlog, op, now_ms + signal->delay_ms);
    }
}

void backlog_return(struct backlog *backlog, const struct list *ops, const struct txn *txn)
{
    bool has_signals = txn != NULL && txn->signals.count > 0;

    if (ops->count == 0 && !has_signals)
        return;

    int64_t now_ms = clock_steady_ms();

    pthread_mutex_lock(&backlog->lock);
    LIST_EACH (struct op, op, ops)
        put_to_sleep(backlog, op, now_ms);
    if (has_signals)
        apply_signals(backlog, txn, now_ms);
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_wake_all(struct backlog *backlog, const bool has_changed[WAKEUP_BUCKETS])
{
    pthread_mutex_lock(&backlog->lock);
    backlog->signal_seq++;
    for (size_t bucket = 0; bucket < WAKEUP_BUCKETS; bucket++) {
        if (has_changed[bucket])
            backlog->last_signal_seq[bucket] = backlog->signal_seq;
    }
    for (struct op *op = backlog->first_asleep; op != NULL; op = op->next) {
        if (has_changed[wakeup_bucket(op->continuation.wait_key)])
            wake_no_later(backlog, op, 0);
    }
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_wake(struct backlog *backlog, struct op *op)
{
    pthread_mutex_lock(&backlog->lock);
    op->is_woken = true;
    wake_no_later(backlog, op, 0);
    pthread_mutex_unlock(&backlog->lock);
}

size_t backlog_ready_count(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);

    size_t count = backlog->ready_count;

    pthread_mutex_unlock(&backlog->lock);
    return count;
}

int64_t backlog_waited_ms(const struct backlog *backlog, enum urgency urgency)
{
    int64_t oldest_ms = UNLIMITED;

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        oldest_ms = min_i64(oldest_ms, backlog->ready[most_urgent_first[i]].first_ready_at_ms);
        if (most_urgent_first[i] == urgency)
            break;
    }
    return oldest_ms == UNLIMITED ? 0 : clock_steady_ms() - oldest_ms;
}

static void set_flag(struct backlog *backlog, bool *flag)
{
    pthread_mutex_lock(&backlog->lock);
    *flag = true;
    pthread_cond_broadcast(&backlog->has_work);
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_stop(struct backlog *backlog)
{
    set_flag(backlog, &backlog->is_stopping);
}

void backlog_close(struct backlog *backlog)
{
    backlog_stop(backlog);
    set_flag(backlog, &backlog->is_closing);
}
