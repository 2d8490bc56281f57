/* view.h - a job as the API shows it. Engine threads only. */
#ifndef CORE_JOBS_VIEW_H
#define CORE_JOBS_VIEW_H

#include "core/api/access.h"
#include "core/engine/txn.h"
#include "core/jobs/rules/health.h"
#include "core/jobs/rules/job.h"

enum job_view {
    VIEW_WHOLE,
    VIEW_WITHOUT_PAYLOAD, /* as for a worker, which has it already */
    VIEW_MASKED,          /* no payload, result, error or phone number */
};

/* An event leaves out a large payload. One short list of acks could otherwise copy gigabytes in a
 * single commit. */
static inline enum job_view job_view_in_event(const struct job *job)
{
    return job->payload_size > (int64_t)(64 * KIB) ? VIEW_WITHOUT_PAYLOAD : VIEW_WHOLE;
}

enum job_view job_view_for(const struct caller *caller);

/* Returns the value of `blocked_by`, which may be NULL. */
const char *job_view_blocker(const struct job *job);

/* Reads the payload if it is needed and not loaded. */
void job_view_put(struct txn *txn, struct buf *out, struct job *job, enum job_view view);

/* Does the same, but the caller adds members of its own and then ends the object. */
void job_view_put_unclosed(struct txn *txn, struct buf *out, struct job *job, enum job_view view);

/* Appends `state`, `since`, `class`, `error` and `probe_at` to an object that is open. */
void health_view_put_members(struct buf *out, const struct health *health, int64_t now_ms);

/* Appends what a worker needs to an object that is open. The payload must be loaded. */
void job_view_put_work(struct buf *out, const struct job *job);

/* Writes a struct job into the reply, as the request's caller may see it. */
void job_view_reply(struct txn *txn, struct op *op, void *job);

#endif
