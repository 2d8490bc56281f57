#include "transports/beanstalk/server.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/net/listening.h"
#include "transports/beanstalk/internal.h"

/* A stop waits this long for replies that are still being sent. */
#define STOP_GRACE_MS 500

/* The server's own user and its group may connect. */
#define SOCKET_MODE 0660

static void on_grace_over(uv_timer_t *timer)
{
    connections_close(timer->data, true);
}

static void on_stop(uv_async_t *wakeup)
{
    struct listener *listener = wakeup->data;

    listener->is_stopping = true;
    uv_close((uv_handle_t *)wakeup, NULL);
    uv_close(&listener->socket.handle, NULL);
    uv_timer_start(&listener->grace_timer, on_grace_over, STOP_GRACE_MS, 0);
    connections_close(listener, false);
}

/* A server that was killed leaves its socket's file behind, and nothing answers there. */
static void remove_stale_socket(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct stat file;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    if (probe >= 0 && lstat(path, &file) == 0 && S_ISSOCK(file.st_mode) &&
        connect(probe, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED)
        unlink(path);
    if (probe >= 0)
        close(probe);
}

static enum rc bind_unix(struct listener *listener, struct arena *arena, struct err *err)
{
    const char *path = listener->settings->socket_path;

    uv_pipe_init(&listener->loop, &listener->socket.pipe, false);
    listener->name = arena_printf(arena, "unix:%s", path);
    remove_stale_socket(path);

    int result = uv_pipe_bind(&listener->socket.pipe, path);

    if (result == 0 && chmod(path, SOCKET_MODE) != 0)
        result = uv_translate_sys_error(errno);
    if (result == 0)
        return RC_OK;

    /* libuv reports a folder that is missing as one that is forbidden. */
    return err_set(err, RC_UNAVAILABLE, "cannot listen on %s: %s", listener->name,
                   result == UV_EACCES ? "its folder is missing, or is not writable"
                                       : uv_strerror(result));
}

static enum rc bind_tcp(struct listener *listener, struct arena *arena, struct err *err)
{
    struct address address = listener->settings->address;
    int fd;

    uv_tcp_init(&listener->loop, &listener->socket.tcp);
    if (listening_open(&address, &fd, err) != RC_OK)
        return err->rc;
    REQUIRE(uv_tcp_open(&listener->socket.tcp, fd) == 0);
    listener->name = address_text(arena, &address);
    return RC_OK;
}

static struct listener *listener_new(struct arena *arena, const struct beanstalk_settings *settings,
                                     struct jobs *jobs)
{
    struct listener *listener = arena_zalloc(arena, sizeof *listener);

    listener->settings = settings;
    listener->shared.jobs = jobs;
    listener->shared.tenant = settings->tenant;
    listener_stats_init(&listener->shared.stats, arena);

    REQUIRE(uv_loop_init(&listener->loop) == 0);
    mailbox_init(&listener->answers, &listener->loop, connection_answered);
    uv_async_init(&listener->loop, &listener->stop_wakeup, on_stop);
    uv_timer_init(&listener->loop, &listener->grace_timer);
    listener->socket.handle.data = listener;
    listener->stop_wakeup.data = listener;
    listener->grace_timer.data = listener;
    return listener;
}

enum rc beanstalk_open(struct beanstalk *beanstalk, const struct list *settings, struct jobs *jobs,
                       struct err *err)
{
    struct arena *arena = settings->arena;

    beanstalk->listeners = list_in(arena);
    LIST_EACH (struct beanstalk_settings, entry, settings) {
        struct listener *listener = listener_new(arena, entry, jobs);

        list_append(&beanstalk->listeners, listener);
        if ((entry->socket_path != NULL ? bind_unix : bind_tcp)(listener, arena, err) != RC_OK)
            return err_wrap(err, "beanstalk");
    }
    return RC_OK;
}

static void *serve(void *context)
{
    struct listener *listener = context;

    uv_run(&listener->loop, UV_RUN_DEFAULT);
    return NULL;
}

void beanstalk_start(struct beanstalk *beanstalk)
{
    LIST_EACH (struct listener, listener, &beanstalk->listeners) {
        REQUIRE(uv_listen(&listener->socket.stream, SOMAXCONN, connection_accept) == 0);
        listener->thread = thread_start("bida-beanstalk", serve, listener);
        listener->has_thread = true;
        log_line(LOG_INFO, "beanstalk is served listen=%s tenant=%s", listener->name,
                 listener->shared.tenant);
    }
}

bool beanstalk_has_busy_workers(const struct beanstalk *beanstalk)
{
    LIST_EACH (struct listener, listener, &beanstalk->listeners) {
        if (listener->busy_count > 0)
            return true;
    }
    return false;
}

void beanstalk_write_metrics(void *context, struct txn *txn, struct buf *out)
{
    const struct beanstalk *beanstalk = context;
    int64_t open = 0;
    int64_t refused = 0;

    (void)txn;
    LIST_EACH (struct listener, listener, &beanstalk->listeners) {
        open += listener->shared.stats.connections;
        refused += listener->refused_count;
    }
    metrics_put_single(out, "bida_beanstalk_connections", "gauge", "Open beanstalk connections.",
                       (double)open);
    metrics_put_single(out, "bida_beanstalk_refused_total", "counter",
                       "Beanstalk connections from a peer that is not allowed, or past the limit.",
                       (double)refused);
}

void beanstalk_drain(struct beanstalk *beanstalk)
{
    LIST_EACH (struct listener, listener, &beanstalk->listeners)
        listener->shared.is_draining = true;
}

void beanstalk_begin_stop(struct beanstalk *beanstalk)
{
    LIST_EACH (struct listener, listener, &beanstalk->listeners) {
        if (!listener->was_told_to_stop)
            uv_async_send(&listener->stop_wakeup);
        listener->was_told_to_stop = true;
    }
}

void beanstalk_stop(struct beanstalk *beanstalk)
{
    beanstalk_begin_stop(beanstalk);
    LIST_EACH (struct listener, listener, &beanstalk->listeners) {
        if (listener->has_thread)
            pthread_join(listener->thread, NULL);
        else
            serve(listener); /* only to close its handles */
        uv_loop_close(&listener->loop);
        listener_stats_fini(&listener->shared.stats);
    }
}
