/* reservations.h - the jobs that one connection has reserved. One thread at a time. */
#ifndef BEANSTALK_OPERATIONS_RESERVATIONS_H
#define BEANSTALK_OPERATIONS_RESERVATIONS_H

#include <glib.h>

#include "base/base.h"

/* Few enough for a plain array, and for one commit to release them all. */
#define MOST_RESERVATIONS 10000

struct reservation {
    int64_t job_id;
    int64_t token;
    int64_t ends_at_ms; /* by the steady clock */
};

struct reservations {
    GArray *items;
};

void reservations_init(struct reservations *reservations);
void reservations_fini(struct reservations *reservations);

static inline size_t reservations_count(const struct reservations *reservations)
{
    return reservations->items->len;
}

static inline struct reservation reservations_at(const struct reservations *reservations,
                                                 size_t index)
{
    return g_array_index(reservations->items, struct reservation, index);
}

/* The token with which the job is held, or 0. */
int64_t reservations_token(const struct reservations *reservations, int64_t job_id);

/* Replaces any hold of the same job. With a token of 0, it only removes that one. */
void reservations_set(struct reservations *reservations, struct reservation reservation);

/* Forgets those that have ended, and returns when the next one does; UNLIMITED if there is none. */
int64_t reservations_next_end(struct reservations *reservations, int64_t now_ms);

#endif
