#include "core/engine/backlog.h"

#include "base/clock.h"

/* A bulk operation of this weight takes a tenth of a second or more. */
#define LARGE_WEIGHT 2048

/* After one, others get up to this many turns before the next. A code needs two: one to be stored,
 * and one to be leased. */
#define TURNS_BETWEEN_LARGE 4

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
        .longest_sleep_ms = UNLIMITED,
    };
    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        backlog->lines[i].last_link = &backlog->lines[i].first;
        backlog->lines[i].first_ready_at_ms = UNLIMITED;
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
    struct ready_line *line = &backlog->lines[op->urgency];

    op->ready_at_ms = clock_steady_ms();
    if (line->first == NULL)
        line->first_ready_at_ms = op->ready_at_ms;
    append(&line->last_link, op);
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

static bool is_large(const struct backlog *backlog, const struct op *op)
{
    return op->urgency == URGENCY_BULK && op->weight >= LARGE_WEIGHT && !op->kind->reads_only &&
           op->contended_since_ms == 0 && !backlog->is_stopping;
}

/* Whether any operation is ready, leaving aside a large one and those behind it. */
static bool has_small_work(const struct backlog *backlog)
{
    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        const struct op *first = backlog->lines[i].first;

        if (first != NULL && !is_large(backlog, first))
            return true;
    }
    return false;
}

static bool has_work(const struct backlog *backlog)
{
    return backlog->is_running_large ? has_small_work(backlog) : backlog->ready_count > 0;
}

static void wait_for_work(struct backlog *backlog)
{
    wake_those_due(backlog);
    while (!has_work(backlog) && !backlog->is_closing) {
        int64_t until_ms = min_i64(backlog->next_wake_ms, clock_steady_ms() + HOUR_MS);
        struct timespec until = { until_ms / SECOND_MS, until_ms % SECOND_MS * NS_PER_MS };

        pthread_cond_timedwait(&backlog->has_work, &backlog->lock, &until);
        wake_those_due(backlog);
    }
}

static bool runs_alone(const struct backlog *backlog, const struct op *op)
{
    return op->contended_since_ms != 0 && !backlog->is_stopping;
}

/* Returns the weight of what it took. */
static size_t take_first(struct backlog *backlog, struct ready_line *line, struct group *group)
{
    struct op *op = line->first;

    line->first = op->next;
    if (line->first == NULL)
        line->last_link = &line->first;
    backlog->ready_count--;

    op->is_nudged = false;
    op->wakeups_at_start = backlog->wakeup_count;
    list_append(&group->ops, op);
    return op->weight == 0 ? 1 : op->weight;
}

/* One that must run alone gets every other turn, so that it neither starves nor holds up others. */
static bool take_contended(struct backlog *backlog, struct group *group)
{
    struct ready_line *oldest = NULL;
    bool others_wait = false;

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        struct ready_line *line = &backlog->lines[i];

        /* A large one may have to wait itself, and then nothing would be taken. */
        if (line->first == NULL || is_large(backlog, line->first))
            continue;
        if (!runs_alone(backlog, line->first))
            others_wait = true;
        else if (oldest == NULL || line->first->ready_at_ms < oldest->first->ready_at_ms)
            oldest = line;
    }
    if (oldest == NULL || (others_wait && backlog->last_ran_alone))
        return false;
    take_first(backlog, oldest, group);
    return true;
}

/* A large operation runs alone, and on one thread at a time, so that urgent work waits for at most
 * one of them. */
static bool take_large(struct backlog *backlog, struct group *group)
{
    struct ready_line *line = &backlog->lines[URGENCY_BULK];

    if (line->first == NULL || !is_large(backlog, line->first) || backlog->is_running_large)
        return false;
    if (has_small_work(backlog) && backlog->turns_since_large++ < TURNS_BETWEEN_LARGE)
        return false;

    take_first(backlog, line, group);
    backlog->is_running_large = true;
    return true;
}

static void take_together(struct backlog *backlog, size_t max_weight, struct group *group)
{
    size_t weight = 0;

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        struct ready_line *line = &backlog->lines[most_urgent_first[i]];

        while (line->first != NULL && !runs_alone(backlog, line->first) &&
               !is_large(backlog, line->first)) {
            weight += take_first(backlog, line, group);
            if (weight >= max_weight)
                break;
        }
    }
}

/* The lines take turns, so that none starves. */
static void take_one(struct backlog *backlog, struct group *group)
{
    for (size_t i = 0; i < URGENCY_COUNT && group->ops.count == 0; i++) {
        struct ready_line *line = &backlog->lines[backlog->turn_count++ % URGENCY_COUNT];

        if (line->first != NULL && !runs_alone(backlog, line->first))
            take_first(backlog, line, group);
    }
}

bool backlog_take(struct backlog *backlog, size_t max_weight, struct group *group)
{
    pthread_mutex_lock(&backlog->lock);
    wait_for_work(backlog);

    group->is_contended = take_contended(backlog, group);
    backlog->last_ran_alone = group->is_contended;
    group->is_large = !group->is_contended && take_large(backlog, group);
    if (!group->is_contended && max_weight == 1)
        take_one(backlog, group);
    else if (!group->is_contended && !group->is_large)
        take_together(backlog, max_weight, group);

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        struct ready_line *line = &backlog->lines[i];

        line->first_ready_at_ms = line->first == NULL ? UNLIMITED : line->first->ready_at_ms;
    }
    if (backlog->ready_count > 0)
        pthread_cond_signal(&backlog->has_work); /* for another thread */

    group->is_stopping = backlog->is_stopping;
    pthread_mutex_unlock(&backlog->lock);
    return group->ops.count > 0;
}

void backlog_end_large(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->is_running_large = false;
    backlog->turns_since_large = 0;
    pthread_mutex_unlock(&backlog->lock);
}

static void put_to_sleep(struct backlog *backlog, struct op *op, int64_t now_ms)
{
    bool was_signalled =
        backlog->last_counts[wakeup_of(op->continuation.wait_key)] > op->wakeups_at_start;
    int64_t delay_ms = op->is_nudged || was_signalled
                           ? 0
                           : min_i64(op->continuation.delay_ms, backlog->longest_sleep_ms);

    /* One that has met a lock keeps its pause, even past its deadline. */
    bool has_deadline = op->wait_until_ms != 0 && op->contended_since_ms == 0;

    op->wake_at_ms = has_deadline ? op->wait_until_ms : UNLIMITED;
    append(&backlog->last_asleep_link, op);
    wake_no_later(backlog, op, now_ms + delay_ms);
}

static void apply_signals(struct backlog *backlog, const struct txn *txn, int64_t now_ms)
{
    backlog->wakeup_count++;
    LIST_EACH (struct signal, signal, &txn->signals)
        backlog->last_counts[wakeup_of(signal->wait_key)] = backlog->wakeup_count;
    for (struct op *op = backlog->first_asleep; op != NULL; op = op->next)
        wake_no_later(backlog, op, now_ms + txn_signalled(txn, op->continuation.wait_key));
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

void backlog_wake_all(struct backlog *backlog, const bool has_sent_wakeup[WAKEUP_COUNT])
{
    pthread_mutex_lock(&backlog->lock);
    backlog->wakeup_count++;
    for (size_t wakeup = 0; wakeup < WAKEUP_COUNT; wakeup++) {
        if (has_sent_wakeup[wakeup])
            backlog->last_counts[wakeup] = backlog->wakeup_count;
    }
    for (struct op *op = backlog->first_asleep; op != NULL; op = op->next) {
        if (has_sent_wakeup[wakeup_of(op->continuation.wait_key)])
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

int64_t backlog_waited_ms(const struct backlog *backlog, enum urgency urgency)
{
    int64_t oldest_ms = UNLIMITED;

    for (size_t i = 0; i < URGENCY_COUNT; i++) {
        oldest_ms = min_i64(oldest_ms, backlog->lines[most_urgent_first[i]].first_ready_at_ms);
        if (most_urgent_first[i] == urgency)
            break;
    }
    return oldest_ms == UNLIMITED ? 0 : clock_steady_ms() - oldest_ms;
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
