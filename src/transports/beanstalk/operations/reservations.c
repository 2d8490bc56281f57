#include "base/clock.h"
#include "transports/beanstalk/operations/operations.h"

void reservations_init(struct reservations *reservations)
{
    reservations->items = g_array_new(false, false, sizeof(struct reservation));
}

void reservations_fini(struct reservations *reservations)
{
    g_array_free(reservations->items, true);
}

/* Returns the number of reservations if the job is not among them. */
static size_t index_of(const struct reservations *reservations, int64_t job_id)
{
    size_t index = 0;

    while (index < reservations_count(reservations) &&
           reservations_at(reservations, index).job_id != job_id)
        index++;
    return index;
}

int64_t reservations_token(const struct reservations *reservations, int64_t job_id)
{
    size_t index = index_of(reservations, job_id);

    return index < reservations_count(reservations) ? reservations_at(reservations, index).token
                                                    : 0;
}

void reservations_set(struct reservations *reservations, struct reservation reservation)
{
    size_t index = index_of(reservations, reservation.job_id);

    if (index < reservations_count(reservations))
        g_array_remove_index_fast(reservations->items, index);
    if (reservation.token != 0)
        g_array_append_val(reservations->items, reservation);
}

int64_t reservations_next_end(struct reservations *reservations, int64_t now_ms)
{
    int64_t next_ms = UNLIMITED;

    for (size_t index = reservations_count(reservations); index-- > 0;) {
        int64_t ends_at_ms = reservations_at(reservations, index).ends_at_ms;

        if (ends_at_ms <= now_ms)
            g_array_remove_index_fast(reservations->items, index);
        else
            next_ms = min_i64(next_ms, ends_at_ms);
    }
    return next_ms;
}
