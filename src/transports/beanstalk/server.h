/* server.h - the listeners for the beanstalk protocol. Each has a thread and an event loop of its
 * own. These functions belong to the thread that starts the server. */
#ifndef BEANSTALK_SERVER_H
#define BEANSTALK_SERVER_H

#include "core/api/metrics.h"
#include "core/jobs/jobs.h"

/* Starts as zeros, and the last three functions allow that. */
struct beanstalk {
    struct list listeners;
};

/* Opens a socket for each of `settings`, a list of beanstalk_settings. Nothing is served yet. */
MUST_USE enum rc beanstalk_open(struct beanstalk *beanstalk, const struct list *settings,
                                struct jobs *jobs, struct err *err);

/* After jobs_start. */
void beanstalk_start(struct beanstalk *beanstalk);

/* Whether any connection has a job reserved. */
bool beanstalk_has_busy_workers(const struct beanstalk *beanstalk);

struct metrics_source beanstalk_metrics(struct beanstalk *beanstalk);

/* From now on, `put` is answered with DRAINING. */
void beanstalk_drain(struct beanstalk *beanstalk);

/* Takes no more connections, and closes those that are open. Their reservations hold, for the
 * workers to adopt when they have connected again. */
void beanstalk_begin_stop(struct beanstalk *beanstalk);

/* Waits for that. The engine must still be running. */
void beanstalk_stop(struct beanstalk *beanstalk);

#endif
