/* push.h - the handler of queues that have a URL: each job is POSTed as a Standard Webhook. */
#ifndef JOBS_PUSH_H
#define JOBS_PUSH_H

#include "jobs/jobs.h"

extern const struct job_handler push_handler;

#endif
