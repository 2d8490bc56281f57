/* routes.h - the routes of jobs and queues, one table for each file. Their context is the struct
 * jobs, and their `read` functions run on the transport's thread. */
#ifndef CORE_JOBS_ROUTES_ROUTES_H
#define CORE_JOBS_ROUTES_ROUTES_H

#include "core/jobs/jobs.h"

/* An id or a token is read as a string of at most this size. */
#define NUMBER_MAX_SIZE 100

extern const struct route lease_routes[];
extern const struct route report_routes[];
extern const struct route clear_routes[];
extern const struct route failure_routes[];
extern const struct route worker_list_routes[];
extern const struct route post_routes[];
extern const struct route job_routes[];
extern const struct route stats_routes[];
extern const struct route queue_routes[];

/* Checks the {queue} in the path. It can be the `read` of a route that has no other input. */
void route_read_queue(struct request *request, struct fields *fields);

#endif
