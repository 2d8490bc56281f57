/* fallback.h - decides when a job gives way to another that its owner has in reserve. These rules
 * change only the struct. Any thread may call them.
 *
 * Such a job has JOB_HAS_FALLBACK. Once it has JOB_HAS_FALLEN_BACK instead, it never runs again,
 * and its owner must make the other job in the same commit. That one takes its place in a batch. */
#ifndef CORE_JOBS_RULES_FALLBACK_H
#define CORE_JOBS_RULES_FALLBACK_H

#include "core/jobs/rules/job.h"

/* Returns whether it has a fallback, is still wanted and has time left. */
bool job_may_fall_back(const struct job *job, struct moment at);

/* jobs_save calls this. The job falls back if it has just been given up, or if it has
 * JOB_IS_OVERDUE and no attempt is under way. */
void job_check_fallback(struct job *job, struct moment at);

/* Makes a job that has ended fall back. job_may_fall_back must allow it. */
void job_fall_back(struct job *job);

#endif
