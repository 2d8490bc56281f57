/* events.h - reports outcomes to a shop, as jobs in the shop's own queues. An event commits with
 * the change that it reports. Engine threads only. */
#ifndef CORE_JOBS_EVENTS_H
#define CORE_JOBS_EVENTS_H

#include "core/jobs/jobs.h"

/* The event for reaching each state, or NULL. */
extern const char *const job_event_types[JOB_STATE_COUNT];

struct event {
    const char *tenant;
    const char *type;
    const char *reference; /* may be NULL */
    struct slice data;     /* the record, as GET shows it */
    const char *person;    /* whose personal data it contains, or NULL (person_index.h) */
};

/* Lets the caller skip writing the data when no queue listens. `type` may be NULL. */
bool events_wanted(const struct jobs *jobs, const char *tenant, const char *type);

/* Adds a new job to `made` for each queue that listens. The caller passes them to jobs_save. */
void events_make(const struct jobs *jobs, struct txn *txn, struct list *made, struct event event);

#endif
