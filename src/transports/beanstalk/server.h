/* server.h - the listeners for the beanstalk protocol, and their settings. Each listener has a
 * thread and an event loop of its own. Only the main thread may call these functions. */
#ifndef TRANSPORTS_BEANSTALK_SERVER_H
#define TRANSPORTS_BEANSTALK_SERVER_H

#include "base/net/address.h"
#include "core/api/metrics.h"
#include "core/jobs/jobs.h"
#include "core/outbound/address_guard.h"

struct beanstalk_settings {
    const char *tenant;
    const char *socket_path; /* NULL for TCP */
    struct address address;
    struct guard peers; /* if it lists none, only loopback is served */
    size_t max_connections;
};

extern const struct setting beanstalk_settings[];

/* Reads the setting `beanstalk`, which is one listener or a list of them. */
struct list beanstalk_read_settings(struct fields *root, size_t max_connections);

/* It starts as zeros. The last three functions below may be called even if it was never opened. */
struct beanstalk {
    struct list listeners;
};

/* Opens a socket for each of `settings`, a list of beanstalk_settings. Nothing is served yet. */
MUST_USE enum rc beanstalk_open(struct beanstalk *beanstalk, const struct list *settings,
                                struct jobs *jobs, struct err *err);

/* Starts to serve. Call it after jobs_start. */
void beanstalk_start(struct beanstalk *beanstalk);

/* Returns whether any connection has a job reserved. */
bool beanstalk_has_busy_workers(const struct beanstalk *beanstalk);

/* This is the function of a metrics_source whose context is the struct beanstalk. */
void beanstalk_write_metrics(void *context, struct txn *txn, struct buf *out);

/* From now on, `put` is answered with DRAINING. */
void beanstalk_drain(struct beanstalk *beanstalk);

/* Accepts no more connections, and closes those that are open. Their jobs stay reserved, so that
 * the workers can finish them once they have connected again. */
void beanstalk_begin_stop(struct beanstalk *beanstalk);

/* Waits until all connections are closed. The engine must still be running. */
void beanstalk_stop(struct beanstalk *beanstalk);

#endif
