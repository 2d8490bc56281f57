#include "transports/beanstalk/operations/reservations.h"

#include "base/clock.h"

void holds_init(struct holds *holds)
{
    holds->items = g_array_new(false, false, sizeof(struct hold));
}

void holds_fini(struct holds *holds)
{
    g_array_free(holds->items, true);
}

/* The count, if the job is not held. */
static size_t index_of(const struct holds *holds, int64_t job_id)
{
    size_t index = 0;

    while (index < holds_count(holds) && holds_at(holds, index).job_id != job_id)
        index++;
    return index;
}

int64_t holds_token(const struct holds *holds, int64_t job_id)
{
    size_t index = index_of(holds, job_id);

    return index < holds_count(holds) ? holds_at(holds, index).token : 0;
}

void holds_set(struct holds *holds, struct hold hold)
{
    size_t index = index_of(holds, hold.job_id);

    if (index < holds_count(holds))
        g_array_remove_index_fast(holds->items, index);
    if (hold.token != 0)
        g_array_append_val(holds->items, hold);
}

int64_t holds_next_end(struct holds *holds, int64_t now_ms)
{
    int64_t next_ms = UNLIMITED;

    for (size_t index = holds_count(holds); index-- > 0;) {
        int64_t ends_at_ms = holds_at(holds, index).ends_at_ms;

        if (ends_at_ms <= now_ms)
            g_array_remove_index_fast(holds->items, index);
        else
            next_ms = min_i64(next_ms, ends_at_ms);
    }
    return next_ms;
}
