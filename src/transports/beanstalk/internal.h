/* session.h - what one connection means in the protocol: its tubes and its reserved jobs. It turns
 * commands into orders, one at a time, and knows nothing of sockets. Only on the listener's thread.
 */
#ifndef BEANSTALK_SESSION_H
#define BEANSTALK_SESSION_H

#include "transports/beanstalk/listener_stats.h"
#include "transports/beanstalk/operations/operations.h"

/* What the sessions of one listener share. */
struct session_shared {
    struct jobs *jobs;
    const char *tenant;
    struct listener_stats stats;
    atomic_bool is_draining; /* no more puts; any thread may set it */
};

struct session {
    struct session_shared *shared;
    struct tube *used;
    GPtrArray *watched;
    struct reservations reservations;
    bool is_producer;
    bool is_worker;
};

void session_init(struct session *session, struct session_shared *shared);
void session_fini(struct session *session);

/* An order in an arena of its own. If it has a kind, the engine must run it before session_finish.
 * Otherwise it has its reply already. The command is not `quit`. */
struct command_op *session_begin(struct session *session, const struct command *command);

/* Takes in the results of an order that has a kind, and completes its reply. */
void session_finish(struct session *session, struct command_op *cmd);

/* Whether a job is reserved, and its time is not up. */
bool session_has_reservations(struct session *session);

/* The order that releases them. */
struct command_op *session_disconnect(struct session *session);

#endif
