/* view.h - a job as the API shows it. Engine threads only. */
#ifndef JOBS_VIEW_H
#define JOBS_VIEW_H

#include "api/access.h"
#include "engine/txn.h"
#include "jobs/job.h"

enum job_view {
    VIEW_WHOLE,
    VIEW_WITHOUT_PAYLOAD, /* as for a worker, which has it already */
    VIEW_MASKED,          /* no payload, and no phone number */
};

static inline enum job_view job_view_for(const struct caller *caller)
{
    return caller_is_masked(caller) ? VIEW_MASKED : VIEW_WHOLE;
}

/* Reads the payload if it is needed and not loaded. */
void job_view_put(struct txn *txn, struct buf *out, struct job *job, enum job_view view);

/* Appends what a worker needs to an object that is open. The payload must be loaded. */
void job_view_put_work(struct buf *out, const struct job *job);

#endif
