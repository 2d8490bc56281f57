/* internal.h - what the files of the beanstalk listener share. Everything here belongs to the
 * listener's own thread, unless a comment says otherwise. */
#ifndef TRANSPORTS_BEANSTALK_INTERNAL_H
#define TRANSPORTS_BEANSTALK_INTERNAL_H

#include <net/if.h>

#include "base/os/thread.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/server.h"

#define DEFAULT_TUBE "default"
#define READ_SIZE (64 * KIB)

/* listener_stats.c keeps what a listener knows without the store: which tubes its connections
 * refer to, and which commands they have sent since it started. */

struct tube {
    int64_t users;
    int64_t watchers;
    int64_t waiting;
    int64_t puts;
    int64_t deletes;
    int64_t pauses;
    char name[];
};

struct listener_stats {
    GHashTable *tubes; /* by name */
    const char *id;
    int64_t started_at_ms; /* by the steady clock */
    int64_t commands[VERB_COUNT];
    int64_t total_jobs;
    atomic_int_fast64_t connections; /* any thread may read it */
    int64_t total_connections;
    int64_t producers;
    int64_t workers;
    int64_t waiting;
};

void listener_stats_init(struct listener_stats *stats, struct arena *arena);
void listener_stats_fini(struct listener_stats *stats);

/* Returns NULL if no connection refers to the tube, and nothing has been counted for it. */
struct tube *listener_stats_find(const struct listener_stats *stats, const char *name);

/* The caller must then count something in the tube, or it would never be freed. */
struct tube *listener_stats_find_or_add(struct listener_stats *stats, const char *name);

/* Frees the tube if all its counts are zero. Call it after lowering one of them. */
void listener_stats_drop_unused(struct listener_stats *stats, struct tube *tube);

/* Returns whether the tube exists even while it has no job. `tube` may be NULL. */
bool tube_is_known(const struct tube *tube);

/* Writes the reply to stats, stats-tube or list-tubes, once its count_kind operation has run. */
void stats_reply(const struct listener_stats *stats, bool is_draining, struct command_op *cmd);

/* session.c keeps a connection's state in the protocol: its tubes and its reserved jobs. It turns
 * commands into operations, one at a time, and knows nothing of sockets. */

/* All the sessions of one listener share this. */
struct session_shared {
    struct jobs *jobs;
    const char *tenant;
    struct listener_stats stats;
    atomic_bool is_draining; /* puts are refused; any thread may set it */
};

struct session {
    struct session_shared *shared;
    struct tube *used;
    GPtrArray *watched; /* of struct tube */
    struct reservations reservations;
    char peer_host[INET6_ADDRSTRLEN + IF_NAMESIZE]; /* "" on a unix socket */
    char peer_name[sizeof "beanstalk 65535"];       /* with the port, if there is one */
    bool is_producer;
    bool is_worker;
};

void session_init(struct session *session, struct session_shared *shared);
void session_fini(struct session *session);

/* Makes the operation for any command but `quit`, in an arena of its own. If it has no kind, its
 * reply is ready. Otherwise the engine must run it, and session_finish then completes the reply. */
struct command_op *session_begin(struct session *session, const struct command *command);
void session_finish(struct session *session, struct command_op *cmd);

/* Makes the operation that ends the session's reservations. Returns NULL if it has none left. */
struct command_op *session_disconnect(struct session *session);

/* connection.c serves one client's socket. A connection answers its commands in order, and frees
 * itself once it is closed and its jobs are released. */

union stream_socket {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
};

struct listener {
    const struct beanstalk_settings *settings;
    const char *name; /* its address, written as in the setting `listen` */
    struct session_shared shared;
    uv_loop_t loop;
    union stream_socket socket;
    uv_async_t stop_wakeup;
    uv_timer_t grace_timer;
    struct mailbox answers; /* its `receive` is connection_answered */
    GQueue connections;
    size_t body_bytes; /* set aside for puts that are arriving, or that the engine has */
    bool is_stopping;
    char read_buffer[READ_SIZE];

    /* Any thread may read these. */
    atomic_int_fast64_t busy_count; /* of the connections that have a job reserved */
    atomic_int_fast64_t refused_count;

    /* These belong to the main thread. */
    pthread_t thread;
    bool has_thread;
    bool was_told_to_stop;
};

/* This is the callback for uv_listen. The socket's `data` is its listener. */
void connection_accept(uv_stream_t *socket, int status);

/* `subject` is a connection whose operation has come back from the engine. */
void connection_answered(void *subject);

/* Closes the connections that have no command under way, or all of them if `is_forced`. Set
 * `is_stopping` first. The listener's loop ends when the last connection is gone. */
void connections_close(struct listener *listener, bool is_forced);

#endif
