/* connection.h - one client's socket. It reads commands, has the session and the engine answer them
 * in order, and frees itself once it is closed and its jobs are released. Only on the listener's
 * thread. */
#ifndef BEANSTALK_CONNECTION_H
#define BEANSTALK_CONNECTION_H

#include "base/os/thread.h"
#include "transports/beanstalk/internal.h"
#include "transports/beanstalk/settings.h"

#define READ_SIZE (64 * KIB)

/* What the connections of one listener share. */
struct lobby {
    const struct beanstalk_settings *settings;
    struct session_shared shared;
    struct mailbox answers; /* its `receive` is connection_answered */
    GQueue connections;
    size_t body_bytes; /* promised to puts that are arriving, or are at the engine */
    bool is_stopping;
    void (*on_empty)(struct lobby *lobby); /* the last connection is gone */
    char read_buffer[READ_SIZE];

    /* For any thread to read. */
    atomic_int_fast64_t open_count;
    atomic_int_fast64_t busy_count; /* those that have a job reserved */
    atomic_int_fast64_t refused_count;
};

void connection_accept(struct lobby *lobby, uv_stream_t *socket);

/* `subject` is a connection whose order is back from the engine. */
void connection_answered(void *subject);

/* Once `is_stopping` is set: closes those that have no command under way. With `is_final`, all. */
void connections_close(struct lobby *lobby, bool is_forced);

#endif
