#include "core/engine/internal.h"

#include "base/clock.h"
#include "base/hash.h"

/* Contended groups renew this each time that their turn to wait ends in vain. */
#define LONG_LOCK_MEMORY_MS (6 * DB_LOCK_WAIT_MS)

#define MAX_JITTER_MS 20
#define MAX_BACKOFF_MS 100

#define LOG_AFTER_MS SECOND_MS
#define LOG_EVERY_MS (10 * SECOND_MS)

bool contention_has_long_lock(const struct contention *contention)
{
    return clock_steady_ms() < contention->long_lock_until_ms;
}

void contention_note_failure(struct contention *contention, const struct db *db,
                             const struct op_group *group, int64_t tried_ms)
{
    const struct op *first = list_at(&group->ops, 0);
    int64_t now_ms = clock_steady_ms();

    /* A deadlock or a lost race is over sooner. */
    if (tried_ms < DB_LOCK_WAIT_MS)
        return;

    contention->long_lock_until_ms = now_ms + LONG_LOCK_MEMORY_MS;
    if (!group->is_contended || now_ms < first->contended_since_ms + LOG_AFTER_MS ||
        now_ms < contention->logged_at_ms + LOG_EVERY_MS)
        return;

    contention->logged_at_ms = now_ms;
    log_line(LOG_WARN,
             "another node or program keeps a row locked, and the work that needs it waits "
             "table=%s waited=%s",
             db_locked_table(db),
             duration_text(group->ops.arena, now_ms - first->contended_since_ms));
}

static size_t count_keyed(const struct list *ops)
{
    size_t count = 0;

    LIST_EACH (struct op, op, ops)
        count += op->row_key != 0;
    return count;
}

/* Returns the lowest bit in which any two of the keys differ, or 0. */
static uint64_t differing_bit(const struct list *ops)
{
    const struct op *first = list_at(ops, 0);
    uint64_t differences = 0;

    LIST_EACH (struct op, op, ops)
        differences |= op->row_key ^ first->row_key;
    return differences & -differences;
}

bool contention_split(const struct op_group *group, struct op_group halves[2])
{
    const struct list *ops = &group->ops;
    size_t keyed_count = count_keyed(ops);
    uint64_t bit = differing_bit(ops);

    for (size_t i = 0; i < 2; i++) {
        halves[i] = (struct op_group){ .ops = list_in(ops->arena),
                                       .is_stopping = group->is_stopping,
                                       .is_nowait = true };
    }

    /* Those with keys are the likeliest cause, so the others go first. */
    for (size_t i = 0; i < ops->count; i++) {
        const struct op *op = ops->items[i];
        bool goes_second = op->row_key != 0;

        if (keyed_count == 0)
            goes_second = i >= ops->count / 2;
        else if (keyed_count == ops->count)
            goes_second = (op->row_key & bit) != 0;
        list_append(&halves[goes_second].ops, op);
    }
    return halves[0].ops.count > 0 && halves[1].ops.count > 0;
}

/* The pause is partly random, so that two nodes that have collided do not collide again. */
int64_t contention_pause_ms(int64_t since_ms)
{
    int64_t jitter_ms = (int64_t)(hash_mix((uint64_t)clock_steady_us()) % MAX_JITTER_MS);

    return jitter_ms + min_i64((clock_steady_ms() - since_ms) / 20, MAX_BACKOFF_MS);
}
