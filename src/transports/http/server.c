/* libmicrohttpd runs inside bida's event loop, with no thread of its own. While the engine has a
 * request, its connection is first parked and later suspended. */
#include "transports/http/server.h"

#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/net/listening.h"
#include "transports/http/internal.h"

/* Connections past the limit are still accepted, so that they can be told why they are refused. */
#define EXCESS_CONNECTIONS 128
#define EXCESS_IDLE_SECONDS 2U

#define DRAIN_GRACE_MS (5 * SECOND_MS)

/* A stop also waits this long for the first request of a connection. Its client cannot have
 * expected the connection to close, as one does that keeps a connection between requests. */
#define FIRST_REQUEST_GRACE_MS SECOND_MS

/* Suspending and resuming a connection takes three system calls, and the rest of a request takes
 * two. So at first it is only parked: the library gets no reply, and asks again each time that it
 * runs. That has a small cost, so only a few are parked, and not for long. */
#define MOST_PARKED 512
#define LONGEST_PARKING_MS 20
#define PARKED_POLL_MS 1

struct http_server {
    struct listener listener; /* first, for server_of */
    struct arena *arena;
    struct MHD_Daemon *daemon;
    const char *url;
    size_t max_connections;
    uv_poll_t sockets;
    uv_timer_t timer;
    uv_check_t after_poll;
    struct disconnects disconnects;
    GHashTable *unused_connections; /* those that have had no request yet */
    int64_t drain_started_at_ms;
    int64_t polled_at_ms;
    size_t parked_count;
    bool has_progressed; /* in this run of the library */
};

static struct http_server *server_of(const struct exchange *exchange)
{
    return (struct http_server *)exchange->listener;
}

static void unpark(struct http_server *server, struct exchange *exchange)
{
    server->parked_count -= exchange->stage == EXCHANGE_PARKED ? 1 : 0;
}

/* This is called again and again while the engine has the request. */
static enum MHD_Result await_answer(struct http_server *server, struct exchange *exchange)
{
    if (server->parked_count > MOST_PARKED || server->polled_at_ms >= exchange->parked_until_ms) {
        unpark(server, exchange);
        exchange->stage = EXCHANGE_SUSPENDED;
        MHD_suspend_connection(exchange->connection);
        if (exchange->may_wait)
            disconnects_watch(&server->disconnects, exchange);
    }
    return MHD_YES;
}

static enum MHD_Result on_whole_request(struct http_server *server, struct exchange *exchange)
{
    if (exchange->stage == EXCHANGE_ANSWERED || !exchange_submit(exchange))
        return microhttpd_send_reply(exchange);

    exchange->stage = EXCHANGE_PARKED;
    exchange->parked_until_ms =
        server->polled_at_ms + (exchange->may_wait ? 0 : LONGEST_PARKING_MS);
    server->parked_count++;
    return await_answer(server, exchange);
}

/* The library calls this for the headers, for each part of the body, and then until a reply. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *part, size_t *part_size, void **request_context)
{
    struct http_server *server = context;
    struct exchange *exchange = *request_context;

    (void)version;
    if (exchange != NULL && exchange->stage == EXCHANGE_PARKED)
        return await_answer(server, exchange);

    server->has_progressed = true;
    if (exchange == NULL) {
        g_hash_table_remove(server->unused_connections, connection);
        *request_context = exchange_new(&server->listener, method, path);
        return microhttpd_read_headers(*request_context, connection);
    }

    if (*part_size > 0) {
        bool goes_on = exchange_add_body(exchange, (struct slice){ part, *part_size });

        *part_size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }

    return on_whole_request(server, exchange);
}

static void on_answer(void *subject)
{
    struct exchange *exchange = subject;

    exchange->listener->submitted_count--;
    if (exchange->stage == EXCHANGE_ORPHANED) {
        exchange_free(exchange);
        return;
    }
    if (exchange->stage == EXCHANGE_SUSPENDED && exchange->may_wait)
        disconnects_forget(&server_of(exchange)->disconnects, exchange);
    if (exchange->stage == EXCHANGE_SUSPENDED)
        MHD_resume_connection(exchange->connection);
    unpark(server_of(exchange), exchange);
    exchange->stage = EXCHANGE_ANSWERED;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **request_context,
                           enum MHD_RequestTerminationCode why)
{
    struct exchange *exchange = *request_context;

    (void)connection;
    (void)why;
    *request_context = NULL;
    if (exchange != NULL && exchange->stage == EXCHANGE_PARKED) {
        unpark(context, exchange);
        exchange->stage = EXCHANGE_ORPHANED;
    } else if (exchange != NULL) {
        exchange_free(exchange);
    }
}

/* A connection's context is not NULL if it is past the limit. */
static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = context;
    struct listener *listener = &server->listener;

    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_hash_table_remove(server->unused_connections, connection);
        listener->connection_count -= *socket_context == NULL ? 1 : 0;
    } else if (listener->connection_count < server->max_connections) {
        g_hash_table_add(server->unused_connections, connection);
        listener->connection_count++;
    } else {
        *socket_context = server;
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, EXCESS_IDLE_SECONDS);
    }
}

/* The sockets only have to wake the loop, because on_after_poll then does the work. */
static void on_sockets(uv_poll_t *poll, int status, int events)
{
    (void)poll;
    (void)status;
    (void)events;
}

static void run_daemon(struct http_server *server);

static void on_timer(uv_timer_t *timer)
{
    run_daemon(timer->data);
}

static bool has_drained(const struct http_server *server)
{
    const struct listener *listener = &server->listener;
    int64_t drained_ms = server->polled_at_ms - server->drain_started_at_ms;

    return listener->is_stopping && listener->submitted_count == 0 &&
           (listener->open_count == 0 || drained_ms >= DRAIN_GRACE_MS) &&
           (g_hash_table_size(server->unused_connections) == 0 ||
            drained_ms >= FIRST_REQUEST_GRACE_MS);
}

/* The library counts a parked connection as work that is left. If this guess is wrong, as it may be
 * in a TLS handshake, the real work waits for PARKED_POLL_MS at most. */
static bool seems_only_parked(const struct http_server *server)
{
    const struct listener *listener = &server->listener;
    bool others_progress =
        server->has_progressed && listener->open_count > listener->submitted_count;

    return server->parked_count > 0 && !others_progress;
}

static void run_daemon(struct http_server *server)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms = HOUR_MS;

    server->polled_at_ms = clock_steady_ms();
    server->has_progressed = false;
    MHD_run(server->daemon);
    if (has_drained(server)) {
        /* The loop would otherwise finish its iteration, and might take one more request. */
        uv_check_stop(&server->after_poll);
        uv_timer_stop(&server->timer);
        uv_stop(server->listener.config.loop);
        return;
    }

    MHD_get_timeout(server->daemon, &timeout_ms);
    if (server->listener.is_stopping && timeout_ms > SECOND_MS)
        timeout_ms = SECOND_MS;

    if (timeout_ms == 0 && seems_only_parked(server))
        timeout_ms = PARKED_POLL_MS;

    /* If work is left, the loop wakes itself, so that it handles signals and answers first. */
    if (timeout_ms > 0)
        uv_timer_start(&server->timer, on_timer, timeout_ms, 0);
    else
        uv_async_send(&server->listener.answers.wakeup);
}

static void on_after_poll(uv_check_t *after_poll)
{
    run_daemon(after_poll->data);
}

/* Raises the limit on open files, and returns how many connections fit. The API may use three
 * quarters of the files and the public an eighth. The rest is for the store and outbound requests.
 */
static size_t fit_connections(const struct http_server_config *config)
{
    size_t wanted = config->settings->max_connections;
    struct rlimit files;

    REQUIRE(getrlimit(RLIMIT_NOFILE, &files) == 0);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    size_t room = config->is_public ? files.rlim_max / 8 : files.rlim_max / 4 * 3;
    size_t fitting = min_size(wanted, room > EXCESS_CONNECTIONS ? room - EXCESS_CONNECTIONS : 1);

    if (fitting < wanted)
        log_line(LOG_WARN, "the limit on open files allows only %zu %sconnections", fitting,
                 config->is_public ? "public " : "");
    return fitting;
}

static struct MHD_Daemon *start_daemon(struct http_server *server, int fd)
{
    const struct http_settings *settings = server->listener.config.settings;
    bool has_tls = settings->tls_certificate != NULL;
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0);
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_LISTEN_SOCKET, fd, NULL },
        { MHD_OPTION_CONNECTION_LIMIT, (intptr_t)server->max_connections + EXCESS_CONNECTIONS,
          NULL },
        { MHD_OPTION_CONNECTION_TIMEOUT, settings->idle_ms / SECOND_MS, NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, MEMORY_PER_CONNECTION, NULL },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_request_end, server },
        { MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server },
        { MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)microhttpd_keep_escapes, NULL },
        { has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
          (void *)settings->tls_certificate },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)settings->tls_key },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" },
        { MHD_OPTION_END, 0, NULL },
    };

    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_END);
}

static void add_to_loop(struct http_server *server, uv_loop_t *loop)
{
    int epoll_fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

    mailbox_init(&server->listener.answers, loop, on_answer);
    REQUIRE(uv_poll_init(loop, &server->sockets, epoll_fd) == 0);
    uv_poll_start(&server->sockets, UV_READABLE, on_sockets);
    disconnects_init(&server->disconnects, loop);
    uv_timer_init(loop, &server->timer);
    uv_check_init(loop, &server->after_poll);
    uv_check_start(&server->after_poll, on_after_poll);
    server->timer.data = server;
    server->after_poll.data = server;
}

enum rc http_server_new(const struct http_server_config *config, struct http_server **server,
                        struct err *err)
{
    struct address address =
        config->is_public ? config->settings->public_address : config->settings->address;
    bool has_tls = config->settings->tls_certificate != NULL;
    int fd;

    *server = NULL;
    if (listening_open(&address, &fd, err) != RC_OK)
        return err->rc;

    struct arena *arena = arena_new();
    struct http_server *made = arena_zalloc(arena, sizeof *made);

    made->arena = arena;
    made->url =
        arena_printf(arena, "http%s://%s", has_tls ? "s" : "", address_text(arena, &address));
    made->max_connections = fit_connections(config);
    made->listener.config = *config;

    made->daemon = start_daemon(made, fd);
    if (made->daemon == NULL) {
        arena_free(arena);
        return err_set(err, RC_INVALID, "cannot start the listener%s",
                       has_tls ? "; is tls/key the key of tls/cert, without a passphrase?" : "");
    }
    made->unused_connections = g_hash_table_new(NULL, NULL);
    add_to_loop(made, config->loop);
    *server = made;
    return RC_OK;
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}

void http_server_write_metrics(void *context, struct txn *txn, struct buf *out)
{
    static const char *const classes[STATUS_CLASSES] = { [2] = "2xx", [4] = "4xx", [5] = "5xx" };
    const struct http_server *server = context;

    (void)txn;
    metrics_put_single(out, "bida_http_connections", "gauge", "Open connections.",
                       (double)server->listener.connection_count);
    metrics_describe(out, "bida_http_replies_total", "counter", "Replies, by class of status.");
    for (size_t i = 0; i < STATUS_CLASSES; i++) {
        if (classes[i] != NULL) {
            metrics_put(out, "bida_http_replies_total", LABELS("status", classes[i]),
                        (double)server->listener.replies[i]);
        }
    }
}

void http_server_drain(struct http_server *server)
{
    if (server->listener.is_stopping)
        return;
    server->listener.is_stopping = true;
    server->drain_started_at_ms = clock_steady_ms();
    close(MHD_quiesce_daemon(server->daemon));
    uv_async_send(&server->listener.answers.wakeup); /* so that run_daemon runs again */
}

void http_server_free(struct http_server *server)
{
    if (server == NULL)
        return;

    mailbox_fini(&server->listener.answers);
    uv_close((uv_handle_t *)&server->sockets, NULL);
    uv_close((uv_handle_t *)&server->timer, NULL);
    uv_close((uv_handle_t *)&server->after_poll, NULL);
    disconnects_fini(&server->disconnects);
    uv_run(server->listener.config.loop, UV_RUN_NOWAIT); /* handles close on the next iteration */

    MHD_stop_daemon(server->daemon);
    g_hash_table_unref(server->unused_connections);
    arena_free(server->arena);
}
