/* events.h - outcomes that a shop asked to hear of, as jobs in its own queues. They commit with
 * the change that they report. Engine threads only. */
#ifndef JOBS_EVENTS_H
#define JOBS_EVENTS_H

#include "core/jobs/jobs.h"

/* The event for reaching each state, or NULL. */
extern const char *const job_event_types[JOB_STATE_COUNT];

struct event {
    const char *tenant;
    const char *type;
    const char *reference; /* may be NULL */
    struct slice data;     /* the record, as GET shows it */
    const char *person;    /* whose details it holds, or NULL; see mentions.h */
};

/* Spares writing the data when nobody listens. `type` may be NULL. */
bool events_wanted(const struct jobs *jobs, const char *tenant, const char *type);

/* Adds a new job to `made` for each queue that listens. The caller passes them to jobs_save. */
void events_make(const struct jobs *jobs, struct txn *txn, struct list *made, struct event event);

#endif
