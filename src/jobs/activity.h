/* activity.h - how much work each tenant has had over the last day, for charts. A chore takes
 * samples of the counts, and stores those in which anything happened, so every node shows the same.
 * Set up on the thread that starts the server, before jobs_start. */
#ifndef JOBS_ACTIVITY_H
#define JOBS_ACTIVITY_H

#include "jobs/jobs.h"

struct activity {
    struct jobs *jobs;
    int64_t interval_ms;
};

/* The interval is rounded up to whole seconds, and is a minute at most. */
void activity_init(struct activity *activity, struct jobs *jobs, int64_t interval_ms);

/* Their context is the struct activity. */
extern const struct route activity_routes[];

#endif
