/* `bida serve` starts the parts of the server, and on a signal stops them in the reverse order. */
#include <malloc.h>
#include <signal.h>
#include <systemd/sd-daemon.h>

#include "base/net/listening.h"
#include "core/jobs/jobs.h"
#include "server/server.h"
#include "transports/http/public_listener.h"

#define STOP_POLL_MS 10

/* Each commit frees memory that the next one needs. By default, malloc returns that to the kernel
 * and faults it in again, yet keeps forever what one huge request needed. */
#define KEPT_FREE_MEMORY (8 * MIB)
#define LARGE_ALLOCATION MIB

static const int watched_signals[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1 };

static uv_signal_t signal_handles[COUNT_OF(watched_signals)];

static void close_listeners_when_idle(uv_timer_t *timer)
{
    struct server *server = timer->data;

    if (server_is_winding_down(server))
        return;
    uv_timer_stop(timer);
    engine_begin_stop(server->node->engine);
    http_server_drain(server->http);
    public_listener_drain(server->public_listener);
    beanstalk_begin_stop(&server->beanstalk);
}

/* The listeners stay open while the work in flight ends, so that the site sees only a short gap. */
static void begin_stop(struct server *server, int number)
{
    if (server->node->jobs->is_winding_down)
        return;

    log_line(LOG_INFO, "stopping signal=%s", number == SIGINT ? "SIGINT" : "SIGTERM");
    server_wind_down(server);
    uv_timer_start(&server->stop_timer, close_listeners_when_idle, STOP_POLL_MS, STOP_POLL_MS);
}

static void on_signal(uv_signal_t *signal, int number)
{
    struct server *server = signal->data;
    struct err logged;

    if (number == SIGUSR1) {
        beanstalk_drain(&server->beanstalk);
        log_line(LOG_INFO, "beanstalk is draining, and takes no more jobs signal=SIGUSR1");
    } else if (number == SIGHUP) {
        server_reload(server, server->call->environment, &(struct list){ 0 }, &logged);
    } else {
        begin_stop(server, number);
    }
}

static void watch_signals(struct server *server)
{
    /* A peer that hangs up and a file that reaches its size limit must not kill the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    uv_timer_init(&server->loop, &server->stop_timer);
    server->stop_timer.data = server;

    for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
        uv_signal_init(&server->loop, &signal_handles[i]);
        signal_handles[i].data = server;
        uv_signal_start(&signal_handles[i], on_signal, watched_signals[i]);
    }
}

static enum rc start(struct server *server, struct err *err)
{
    struct settings *settings = &server->settings;
    struct node *node = &settings->node;

    if (server_open(server, err) != RC_OK)
        return err->rc;

    struct http_server_config http_config = {
        .settings = &settings->http,
        .access = &node->access,
        .router = &node->router,
        .engine = node->engine,
        .submitter = node->submitter,
        .loop = &server->loop,
    };

    const char *control_path = command_option(server->call, "control");

    /* Listening comes first, so that a server that cannot listen sends nothing. */
    if (control_path != NULL && control_open(server, control_path, err) != RC_OK)
        return err->rc;
    if (http_server_new(&http_config, &server->http, err) != RC_OK ||
        public_listener_new(&http_config, &server->public_listener, err) != RC_OK)
        return err->rc;
    system_add_metrics(&server->system,
                       (struct metrics_source){ http_server_write_metrics, server->http });
    if (beanstalk_open(&server->beanstalk, &settings->beanstalk, node->jobs, err) != RC_OK ||
        server_start_work(server, err) != RC_OK)
        return err->rc;
    beanstalk_start(&server->beanstalk);
    public_listener_start(server->public_listener);
    return RC_OK;
}

static void log_start(const struct server *server)
{
    LIST_EACH (const char, warning, &server->node->warnings)
        log_line(LOG_WARN, "%s", warning);
    if (server->node->jobs->is_paused)
        log_line(LOG_WARN,
                 "paused: nothing is sent, leased or deleted until you restart without --paused");
    log_line(LOG_INFO, "bida " BIDA_VERSION " is listening url=%s store=%s tokens=%zu",
             http_server_url(server->http), engine_store_name(server->node->engine),
             server->node->access.callers.count);
}

static void shut_down(struct server *server)
{
    control_close(&server->control);
    http_server_free(server->http);
    public_listener_free(server->public_listener);
    beanstalk_stop(&server->beanstalk);
    server_close(server);
    watchdog_close(&server->watchdog);

    for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
        uv_close((uv_handle_t *)&signal_handles[i], NULL);
    uv_close((uv_handle_t *)&server->stop_timer, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
}

static enum exit_status run(struct invocation *call)
{
    struct server server = { .call = call };
    struct err err;
    enum exit_status status = settings_load(&server.settings, call);

    if (status != EXIT_DONE)
        return status;

    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
    mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
    log_set_level(server.settings.log_level);
    log_set_format(server.settings.log_format);
    REQUIRE(uv_loop_init(&server.loop) == 0);
    watch_signals(&server);

    if (start(&server, &err) != RC_OK) {
        shut_down(&server);
        if (server.settings.log_format == LOG_AS_TEXT)
            return command_failed("%s", err.detail);
        log_line(LOG_ERROR, "cannot start: %s", err.detail);
        return EXIT_FAILED;
    }
    log_start(&server);
    listening_drop_unused();
    watchdog_start(&server.watchdog, &server.loop, server.node->engine);
    sd_notify(false, "READY=1");
    uv_run(&server.loop, UV_RUN_DEFAULT);
    shut_down(&server);
    log_line(LOG_INFO, "stopped");
    log_finish();
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "config", "FILE", "the settings file, in YAML; optional" },
    { "listen", "HOST:PORT", "default 127.0.0.1:8740" },
    { "store", "URL", "a sqlite:, mysql:// or postgres:// URL; default sqlite:data/bida.db" },
    { "control", "SOCKET", "the path of a socket to listen on for \"bida reload\"" },
    { "daily-backup", "FOLDER", "back a SQLite store up there, unless the settings have a backup" },
    { "paused", NULL, "send and lease nothing, so that you can look at a store first" },
    { 0 },
};

const struct command serve_command = {
    .name = "serve",
    .summary = "Run the server, until SIGTERM or Ctrl-C; SIGHUP reloads its settings",
    .example = "  bida serve --config bida.yaml",
    .options = options,
    .run = run,
};
