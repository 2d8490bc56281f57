#include "server/systemd.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os/log.h"

#define READY "READY=1"

/* The protocol is one datagram, which is not worth a dependency on libsystemd. */
void systemd_notify_ready(void)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    if (path == NULL || strlen(path) >= sizeof address.sun_path)
        return;

    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    memcpy(address.sun_path, path, strlen(path) + 1);
    if (path[0] == '@')
        address.sun_path[0] = '\0'; /* an abstract socket */
    if (sendto(sender, READY, strlen(READY), 0, (struct sockaddr *)&address, size) < 0)
        log_line(LOG_WARN, "cannot tell systemd that bida is ready: %s", strerror(errno));
    close(sender);
}
