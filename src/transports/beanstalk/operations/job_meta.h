/* job_meta.h - what only this protocol keeps about a job. It is stored as one short text in the
 * job's row, so that other jobs pay for none of it. The count of reserves is the job's `attempt`.
 * Engine threads only. */
#ifndef BEANSTALK_OPERATIONS_JOB_META_H
#define BEANSTALK_OPERATIONS_JOB_META_H

#include "core/jobs/jobs.h"

struct job_meta {
    int64_t ttr;   /* in seconds */
    int64_t delay; /* of the put or of the latest release, in seconds */
    int64_t timeouts;
    int64_t releases;
    int64_t buries;
    int64_t kicks;
    int64_t holder; /* the db_own_process whose connection has it reserved; 0 if that was cut off */
};

/* A job that came another way has its queue's usual lease as its time to run. */
struct job_meta job_meta_of(const struct jobs *jobs, const struct job *job);

/* For after each rule of job.h: `ticket` was read before it, and may have been changed. */
void job_meta_store(struct arena *arena, struct job *job, struct job_meta meta);

#endif
