#include "engine/backlog.h"

#include "base/clock.h"

#define NS_PER_MS 1000000

void backlog_init(struct backlog *backlog)
{
    pthread_condattr_t steady;

    *backlog = (struct backlog){
        .last_ready_link = &backlog->first_ready,
        .last_asleep_link = &backlog->first_asleep,
        .next_wake_ms = UNLIMITED,
        .longest_sleep_ms = UNLIMITED,
    };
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
    append(&backlog->last_ready_link, op);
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

/* There is a sleeper for each long poll, so thousands at most, and one pass over them costs far
 * less than the commit that follows. That is why they are a list and not a heap. */
static void wake_those_due(struct backlog *backlog)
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
    pthread_mutex_unlock(&backlog->lock);
    pthread_cond_signal(&backlog->has_work);
    return has_room;
}

static void wait_for_work(struct backlog *backlog)
{
    wake_those_due(backlog);
    while (backlog->first_ready == NULL && !backlog->is_closing) {
        int64_t until_ms = min_i64(backlog->next_wake_ms, clock_steady_ms() + HOUR_MS);
        struct timespec until = { until_ms / SECOND_MS, until_ms % SECOND_MS * NS_PER_MS };

        pthread_cond_timedwait(&backlog->has_work, &backlog->lock, &until);
        wake_those_due(backlog);
    }
}

bool backlog_take(struct backlog *backlog, size_t max_weight, struct group *group)
{
    size_t weight = 0;

    pthread_mutex_lock(&backlog->lock);
    wait_for_work(backlog);

    while (backlog->first_ready != NULL && weight < max_weight) {
        struct op *op = backlog->first_ready;
        bool runs_alone = op->contended_since_ms != 0 && !backlog->is_stopping;

        if (runs_alone && weight > 0)
            break;
        backlog->first_ready = op->next;
        backlog->ready_count--;
        group->is_contended = runs_alone;
        op->is_nudged = false;
        op->taken_at_ring = backlog->ring_count;
        weight += runs_alone ? max_weight : op->weight == 0 ? 1 : op->weight;
        list_append(&group->ops, op);
    }
    if (backlog->first_ready == NULL)
        backlog->last_ready_link = &backlog->first_ready;
    else
        pthread_cond_signal(&backlog->has_work); /* for another thread */

    group->is_stopping = backlog->is_stopping;
    pthread_mutex_unlock(&backlog->lock);
    return group->ops.count > 0;
}

static void put_to_sleep(struct backlog *backlog, struct op *op, int64_t now_ms)
{
    bool was_signalled = backlog->last_rings[bell_of(op->sequel.topic)] > op->taken_at_ring;
    int64_t delay_ms = op->is_nudged || was_signalled
                           ? 0
                           : min_i64(op->sequel.delay_ms, backlog->longest_sleep_ms);

    op->wake_at_ms = op->wait_until_ms == 0 ? UNLIMITED : op->wait_until_ms;
    append(&backlog->last_asleep_link, op);
    wake_no_later(backlog, op, now_ms + delay_ms);
}

static void apply_signals(struct backlog *backlog, const struct txn *txn, int64_t now_ms)
{
    backlog->ring_count++;
    LIST_EACH (struct signal, signal, &txn->signals)
        backlog->last_rings[bell_of(signal->topic)] = backlog->ring_count;
    for (struct op *op = backlog->first_asleep; op != NULL; op = op->next)
        wake_no_later(backlog, op, now_ms + txn_signalled(txn, op->sequel.topic));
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

void backlog_ring(struct backlog *backlog, const bool has_rung[BELL_COUNT])
{
    pthread_mutex_lock(&backlog->lock);
    backlog->ring_count++;
    for (size_t bell = 0; bell < BELL_COUNT; bell++) {
        if (has_rung[bell])
            backlog->last_rings[bell] = backlog->ring_count;
    }
    for (struct op *op = backlog->first_asleep; op != NULL; op = op->next) {
        if (has_rung[bell_of(op->sequel.topic)])
            wake_no_later(backlog, op, 0);
    }
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_nudge(struct backlog *backlog, struct op *op)
{
    pthread_mutex_lock(&backlog->lock);
    op->is_nudged = true;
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

static void raise_flag(struct backlog *backlog, bool *flag)
{
    pthread_mutex_lock(&backlog->lock);
    *flag = true;
    pthread_cond_broadcast(&backlog->has_work);
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_stop(struct backlog *backlog)
{
    raise_flag(backlog, &backlog->is_stopping);
}

void backlog_close(struct backlog *backlog)
{
    backlog_stop(backlog);
    raise_flag(backlog, &backlog->is_closing);
}
