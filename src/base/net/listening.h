/* listening.h - opens the sockets on which the server listens. Main thread only.
 *
 * Under systemd, they outlive the process: a new one is given to systemd to keep, and systemd
 * passes it to the next process as it does for socket activation. While no process runs,
 * connections wait in the kernel, and none is refused. The addresses thus stay in bida's own
 * settings. */
#ifndef BASE_NET_LISTENING_H
#define BASE_NET_LISTENING_H

#include "base/net/address.h"

/* Gives a non-blocking socket that listens on the address, and fills in a port that was 0. */
MUST_USE enum rc listening_open(struct address *address, int *fd, struct err *err);

/* Call it once all are open. It drops the passed sockets that the settings no longer name. */
void listening_drop_unused(void);

#endif
