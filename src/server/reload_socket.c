/* `bida reload`, and the socket at which a server listens for it.
 *
 * A signal can neither carry a new environment nor bring a reply back. So the request is one
 * datagram with the client's environment, in which each entry ends with a zero byte. The reply is
 * one datagram with the text to print. */
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text/text.h"
#include "server/server.h"

#define LARGEST_REQUEST (128 * KIB)
#define LARGEST_REPLY (16 * KIB)
#define REPLY_TIMEOUT_S 30

/* A reply is either the cause of a refusal, or this text and a line for each warning. */
#define RELOADED "the settings are reloaded\n"

/* These two return false, with errno set, if they fail. */
static bool address_of(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    errno = ENAMETOOLONG;
    return (size_t)snprintf(address->sun_path, sizeof address->sun_path, "%s", path) <
           sizeof address->sun_path;
}

static bool connect_to(int fd, const char *path)
{
    struct sockaddr_un address;

    return address_of(path, &address) &&
           connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

/* `request` must be followed by a zero byte. */
static char **environment_of(struct arena *arena, struct slice request)
{
    char **entries = arena_zalloc(arena, (request.size + 1) * sizeof *entries);
    size_t count = 0;

    for (size_t at = 0; at < request.size; at += strlen(request.data + at) + 1)
        entries[count++] = (char *)request.data + at;
    return entries;
}

static void on_request(uv_poll_t *poll, int status, int events)
{
    struct server *server = poll->data;
    struct arena *arena = arena_new();
    char *request = arena_zalloc(arena, LARGEST_REQUEST + 1);
    struct sockaddr_un client;
    socklen_t client_size = sizeof client;
    ssize_t size = recvfrom(server->control.socket, request, LARGEST_REQUEST, 0,
                            (struct sockaddr *)&client, &client_size);

    (void)status;
    (void)events;
    if (size >= 0) {
        char **environment = environment_of(arena, (struct slice){ request, (size_t)size });
        struct err err;
        struct list warnings = list_in(arena);
        struct buf reply = buf_in(arena);
        bool is_done = server_reload(server, environment, &warnings, &err) == RC_OK;

        buf_add_text(&reply, is_done ? RELOADED : err.detail);
        LIST_EACH (const char, warning, &warnings)
            buf_printf(&reply, "warning: %s\n", warning);
        sendto(server->control.socket, reply.data, reply.size, 0, (struct sockaddr *)&client,
               client_size);
    }
    arena_free(arena);
}

static void remove_if_abandoned(const char *path)
{
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct stat file;

    if (lstat(path, &file) == 0 && S_ISSOCK(file.st_mode) && !connect_to(probe, path) &&
        errno == ECONNREFUSED)
        unlink(path);
    close(probe);
}

enum rc control_open(struct server *server, const char *path, struct err *err)
{
    struct control *control = &server->control;
    struct sockaddr_un address;

    remove_if_abandoned(path);
    control->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    /* The file gets the socket's mode, so there is no moment at which others can use it. */
    if (fchmod(control->socket, S_IRUSR | S_IWUSR) != 0 || !address_of(path, &address) ||
        bind(control->socket, (struct sockaddr *)&address, sizeof address) != 0) {
        err_set(err, RC_UNAVAILABLE, "cannot listen on %s: %s", path, strerror(errno));
        close(control->socket);
        return err->rc;
    }

    control->path = path;
    REQUIRE(uv_poll_init(&server->loop, &control->poll, control->socket) == 0);
    control->poll.data = server;
    uv_poll_start(&control->poll, UV_READABLE, on_request);
    uv_unref((uv_handle_t *)&control->poll); /* it must not keep a stopping server running */
    return RC_OK;
}

void control_close(struct control *control)
{
    if (control->path == NULL)
        return;
    uv_close((uv_handle_t *)&control->poll, NULL);
    close(control->socket);
    unlink(control->path);
}

/* Returns the size of the reply, or -1 with errno set. */
static ssize_t call_server(int fd, const char *path, struct slice request, char *reply,
                           size_t capacity)
{
    /* If the socket is given no name, the kernel picks one, to which the reply can be sent. */
    struct sockaddr_un unnamed = { .sun_family = AF_UNIX };
    struct timeval timeout = { .tv_sec = REPLY_TIMEOUT_S };

    if (bind(fd, (struct sockaddr *)&unnamed, sizeof unnamed.sun_family) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        !connect_to(fd, path) || send(fd, request.data, request.size, 0) < 0)
        return -1;
    return recv(fd, reply, capacity, 0);
}

static enum exit_status run(struct invocation *call)
{
    const char *path = command_option(call, "control");
    struct buf request = buf_in(call->arena);
    char reply[LARGEST_REPLY] = "";

    if (path == NULL)
        return command_misused(call, "name the server's socket, with --control");
    for (char **entry = call->environment; *entry != NULL; entry++)
        buf_add(&request, (struct slice){ *entry, strlen(*entry) + 1 });
    if (request.size > LARGEST_REQUEST)
        return command_failed("the environment is larger than the limit of 128 KB");

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ssize_t size = call_server(fd, path, buf_slice(&request), reply, sizeof reply - 1);
    int cause = errno;

    close(fd);
    if (size < 0)
        return command_failed("no server answers at %s: %s", path, strerror(cause));
    if (!text_starts_with(reply, RELOADED))
        return command_failed("the old settings are still in use: %s", reply);
    fputs(reply, stdout);
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "control", "SOCKET", "the server's control socket, as given to bida serve" },
    { 0 },
};

const struct command reload_command = {
    .name = "reload",
    .summary = "Reload a running server's settings, with this command's environment variables",
    .example = "  bida reload --control /run/bida/control",
    .options = options,
    .run = run,
};
