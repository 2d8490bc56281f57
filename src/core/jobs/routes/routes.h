/* routes.h - the API of jobs and queues, one table for each file. Their context is the struct jobs.
 * Private to jobs/. */
#ifndef JOBS_ROUTES_ROUTES_H
#define JOBS_ROUTES_ROUTES_H

#include "core/jobs/jobs.h"

extern const struct route post_routes[];
extern const struct route lease_routes[];
extern const struct route report_routes[];
extern const struct route job_routes[];
extern const struct route queue_routes[];

/* The `read` of a route whose only input is the {queue} in its path. */
void route_read_queue(struct request *request, struct fields *fields);

#endif
