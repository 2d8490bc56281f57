/* reservations.h - the jobs that one connection has reserved. One thread at a time. */
#ifndef BEANSTALK_OPERATIONS_RESERVATIONS_H
#define BEANSTALK_OPERATIONS_RESERVATIONS_H

#include <glib.h>

#include "base/base.h"

/* Few enough for a plain array, and for one commit to release them all. */
#define MOST_HOLDS 10000

struct hold {
    int64_t job_id;
    int64_t token;
    int64_t ends_at_ms; /* by the steady clock */
};

struct holds {
    GArray *items;
};

void holds_init(struct holds *holds);
void holds_fini(struct holds *holds);

static inline size_t holds_count(const struct holds *holds)
{
    return holds->items->len;
}

static inline struct hold holds_at(const struct holds *holds, size_t index)
{
    return g_array_index(holds->items, struct hold, index);
}

/* The token with which the job is held, or 0. */
int64_t holds_token(const struct holds *holds, int64_t job_id);

/* Replaces any hold of the same job. With a token of 0, it only removes that one. */
void holds_set(struct holds *holds, struct hold hold);

/* Forgets those that have ended, and returns when the next one does; UNLIMITED if there is none. */
int64_t holds_next_end(struct holds *holds, int64_t now_ms);

#endif
