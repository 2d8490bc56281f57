/* control.h - the socket through which `bida reload` asks a server to reload. Main thread only.
 *
 * A signal can bring no answer back, and no new environment in. So the question is one datagram
 * with the asker's environment, each entry ending in a zero byte. The answer is one datagram with
 * the text to print. */
#ifndef SERVER_CONTROL_H
#define SERVER_CONTROL_H

#include <uv.h>

#include "base/error.h"

struct server;

/* Start with all zeros. */
struct control {
    const char *path; /* NULL unless it is open */
    int socket;
    uv_poll_t poll;
};

/* Only the server's own user, and root, can ask. A socket that a crash has left is replaced. */
MUST_USE enum rc control_open(struct server *server, const char *path, struct err *err);
void control_close(struct control *control);

#endif
