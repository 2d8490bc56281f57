#include "base/net/listening.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/os/log.h"

#define MAX_PASSED 64
#define BARRIER_TIMEOUT_US 5000000

/* Each of these is a passed socket that is not in use, or -1. */
static int passed[MAX_PASSED];
static int passed_count = -1;

static void find_passed(void)
{
    if (passed_count >= 0)
        return;

    passed_count = (int)min_i64(max_i64(0, sd_listen_fds(true)), MAX_PASSED);
    for (int i = 0; i < passed_count; i++) {
        int fd = SD_LISTEN_FDS_START + i;

        passed[i] = sd_is_socket_inet(fd, AF_UNSPEC, SOCK_STREAM, true, 0) > 0 ? fd : -1;
    }
}

static struct address address_of(int fd)
{
    struct address address = { .size = sizeof address.storage };

    getsockname(fd, (struct sockaddr *)&address.storage, &address.size);
    return address;
}

/* The port is at the same place for IPv4 and IPv6. */
static unsigned port_of(const struct address *address)
{
    return ntohs(((const struct sockaddr_in *)&address->storage)->sin_port);
}

static void drop(int *fd)
{
    struct address address = address_of(*fd);

    sd_notifyf(false, "FDSTOREREMOVE=1\nFDNAME=port-%u", port_of(&address));
    close(*fd);
    *fd = -1;
}

/* Returns -1 if there is none. */
static int take_passed(const struct address *address)
{
    find_passed();
    for (int i = 0; i < passed_count; i++) {
        int fd = passed[i];
        struct address own = address_of(fd);

        if (fd >= 0 && own.size == address->size &&
            memcmp(&own.storage, &address->storage, own.size) == 0) {
            passed[i] = -1;
            fcntl(fd, F_SETFL, O_NONBLOCK);
            return fd;
        }
    }
    return -1;
}

/* The settings may now have the port with another host. systemd must close its own copy too. */
static void free_port(unsigned port)
{
    for (int i = 0; i < passed_count; i++) {
        struct address own = address_of(passed[i]);

        if (passed[i] >= 0 && port_of(&own) == port) {
            drop(&passed[i]);
            sd_notify_barrier(false, BARRIER_TIMEOUT_US);
        }
    }
}

/* Returns -1 and leaves errno if it fails. */
static int open_new(struct address *address)
{
    struct sockaddr *raw = (struct sockaddr *)&address->storage;
    int fd = socket(raw->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int on = 1;

    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                   bind(fd, raw, address->size) == 0 && listen(fd, SOMAXCONN) == 0 &&
                   getsockname(fd, raw, &address->size) == 0))
        return fd;

    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

enum rc listening_open(struct address *address, int *fd, struct err *err)
{
    *fd = take_passed(address);
    if (*fd >= 0)
        return RC_OK;

    struct arena *arena = arena_new();
    const char *text = address_text(arena, address);

    *fd = open_new(address);
    if (*fd < 0 && errno == EADDRINUSE) {
        free_port(port_of(address));
        *fd = open_new(address);
    }

    if (*fd < 0)
        err_set(err, RC_UNAVAILABLE, "cannot listen on %s: %s", text, strerror(errno));
    else
        sd_pid_notify_with_fds(
            0, false, arena_printf(arena, "FDSTORE=1\nFDNAME=port-%u", port_of(address)), fd, 1);
    arena_free(arena);
    return *fd < 0 ? err->rc : RC_OK;
}

void listening_drop_unused(void)
{
    for (int i = 0; i < passed_count; i++) {
        if (passed[i] < 0)
            continue;

        struct arena *arena = arena_new();
        struct address address = address_of(passed[i]);

        log_line(LOG_INFO, "a socket from systemd is not in the settings, and is closed listen=%s",
                 address_text(arena, &address));
        drop(&passed[i]);
        arena_free(arena);
    }
}
