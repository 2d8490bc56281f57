/* Wires the parts together, runs until a signal, and takes them apart in the reverse order. */
#include <malloc.h>
#include <signal.h>

#include "api/actions.h"
#include "api/hooks.h"
#include "cli/server.h"
#include "cli/warnings.h"
#include "collectors/traces.h"
#include "http/console.h"
#include "messages/traces.h"
#include "packets/traces.h"

/* How long a stop waits for the work in flight: replies from gateways and endpoints, jobs that
 * beanstalk workers have reserved, and flushes. */
#define STOP_GRACE_MS (10 * SECOND_MS)
#define STOP_POLL_MS 10

/* Each commit frees what the next one needs. Left to itself, malloc hands that back to the kernel
 * and faults it in again; and it keeps what one huge request needed for good. */
#define KEPT_FREE_MEMORY (8 * MIB)
#define LARGE_ALLOCATION MIB

static const int watched_signals[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1 };

static uv_signal_t signal_handles[COUNT_OF(watched_signals)];

static bool has_work_in_flight(const struct server *server)
{
    return server->jobs->attempts_in_flight > 0 || beanstalk_has_busy_workers(&server->beanstalk) ||
           server->sources.stopper.busy_count > 0 || server->collectors.stopper.busy_count > 0;
}

static void close_listeners_when_idle(uv_timer_t *timer)
{
    struct server *server = timer->data;

    if (has_work_in_flight(server) && clock_steady_ms() < server->stop_by_ms)
        return;
    uv_timer_stop(timer);
    engine_begin_stop(server->engine);
    http_server_drain(server->http);
    beanstalk_begin_stop(&server->beanstalk);
}

/* The listeners stay open while the work in flight ends, so that the site sees only a short gap. */
static void begin_stop(struct server *server, int number)
{
    if (server->jobs->is_winding_down)
        return;

    log_line(LOG_INFO, "stopping signal=%s", number == SIGINT ? "SIGINT" : "SIGTERM");
    server->jobs->is_winding_down = true;
    server->stop_by_ms = clock_steady_ms() + STOP_GRACE_MS;
    stopper_set(&server->sources.stopper);
    stopper_set(&server->collectors.stopper);
    stopper_set(&server->audits.stopper);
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
    /* A peer that hangs up is an error to handle, and so is a limit on a file's size. */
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

static void add_features(struct server *server, const struct list *tenants)
{
    server->jobs = jobs_new(&server->settings.jobs, server->engine, server->outbound);
    server->jobs->is_paused = command_option(server->call, "paused") != NULL;
    activity_init(&server->activity, server->jobs, server->settings.alerts.thresholds.interval_ms);
    alerts_init(&server->alerts, &server->settings.alerts, server->jobs);
    messages_init(&server->messages, &server->settings.messages, server->jobs, &server->alerts);
    batches_init(&server->batches, server->jobs, &server->messages);
    tracking_init(&server->tracking, &server->settings.tracking, &server->messages);
    packets_init(&server->packets, &server->settings.packets, &server->alerts);
    audits_init(&server->audits, &server->settings.audit, &server->alerts,
                server->settings.engine.store_url, tenants);
    collectors_init(&server->collectors, &server->settings.collectors, server->jobs,
                    &server->alerts);
    sources_init(&server->sources, &server->settings.sources, &server->collectors, &server->router);

    server->messages.trace_searches = list_of(server->arena, &key_traces);
    collectors_add_trace_searches(&server->collectors, &server->messages.trace_searches);
    packets_add_trace_searches(&server->messages.trace_searches);
}

static void add_routes(struct server *server)
{
    server->hooks = list_in(server->arena);
    router_init(&server->router, server->arena);
    jobs_add_routes(server->jobs, &server->router);
    packets_add_routes(&server->packets, &server->router);
    messages_add_routes(&server->messages, &server->router, &server->hooks);
    batches_add_routes(&server->batches, &server->router);
    tracking_add_routes(&server->tracking, &server->router, &server->hooks);
    router_add(&server->router, record_routes, &server->collectors);
    router_add(&server->router, collector_routes, &server->collectors);
    router_add(&server->router, source_routes, &server->sources);
    router_add(&server->router, hook_routes, &server->hooks);
    router_add(&server->router, alert_routes, &server->alerts);
    router_add(&server->router, audit_routes, &server->audits);
    router_add(&server->router, action_routes, NULL);
    router_add(&server->router, activity_routes, &server->activity);
    router_add(&server->router, backup_routes, &server->backups);
    router_add(&server->router, system_routes, &server->system);
    router_add(&server->router, console_routes, NULL);
}

static void add_metrics(struct server *server)
{
    system_init(&server->system, server->arena, server->engine, &server->router,
                server->settings.messages.default_country);
    server->system.is_paused = server->jobs->is_paused;
    system_add_metrics(&server->system, jobs_metrics(server->jobs));
    system_add_metrics(&server->system, batch_metrics);
    system_add_metrics(&server->system, audits_metrics(&server->audits));
    system_add_metrics(&server->system, backups_metrics(&server->backups));
    system_add_metrics(&server->system, messages_metrics(&server->messages));
    system_add_metrics(&server->system, tracking_metrics);
    system_add_metrics(&server->system, packet_metrics);
    system_add_metrics(&server->system, collectors_metrics(&server->collectors));
    system_add_metrics(&server->system, sources_metrics(&server->sources));
    system_add_metrics(&server->system, alert_metrics);
    system_add_metrics(&server->system, beanstalk_metrics(&server->beanstalk));
}

static enum rc start(struct server *server, struct err *err)
{
    struct settings *settings = &server->settings;
    struct list *tenants = arena_alloc(server->arena, sizeof *tenants);

    *tenants = access_tenants(&settings->access, server->arena);
    if (engine_new(&settings->engine, &server->engine, err) != RC_OK)
        return err->rc;
    add_features(server, tenants);
    add_routes(server);
    add_metrics(server);

    struct http_parts parts = {
        &settings->http, &settings->access, &server->router, server->engine, &server->loop,
    };

    const char *control_path = command_option(server->call, "control");

    /* Listening comes first, so that a server that cannot listen sends nothing. */
    if (control_path != NULL && control_open(server, control_path, err) != RC_OK)
        return err->rc;
    if (http_server_new(&parts, &server->http, err) != RC_OK)
        return err->rc;
    system_add_metrics(&server->system, http_server_metrics(server->http));
    if (beanstalk_open(&server->beanstalk, &settings->beanstalk, server->jobs, err) != RC_OK ||
        jobs_start(server->jobs, tenants, err) != RC_OK)
        return err->rc;
    beanstalk_start(&server->beanstalk);

    if (!server->jobs->is_paused) {
        flushers_start(&server->collectors);
        sources_start(&server->sources);
    }
    auditor_start(&server->audits);
    return RC_OK;
}

static void announce(const struct server *server)
{
    struct list warnings = settings_warnings(&server->settings, server->arena);

    LIST_EACH (const char, warning, &warnings)
        log_line(LOG_WARN, "%s", warning);
    if (server->jobs->is_paused)
        log_line(LOG_WARN,
                 "paused: nothing is sent, leased or pruned until a start without --paused");
    log_line(LOG_INFO, "bida " BIDA_VERSION " is listening url=%s store=%s tokens=%zu",
             http_server_url(server->http), engine_store_name(server->engine),
             server->settings.access.callers.count);
}

/* Each step ends the flow of work into the next: requests, transfers, their verdicts. */
static void take_down(struct server *server)
{
    control_close(&server->control);
    http_server_free(server->http);
    beanstalk_stop(&server->beanstalk);
    if (server->engine != NULL) {
        sources_stop(&server->sources);
        flushers_stop(&server->collectors);
        auditor_stop(&server->audits);
    }
    outbound_stop(server->outbound, max_i64(0, server->stop_by_ms - clock_steady_ms()));
    engine_free(server->engine);
    outbound_free(server->outbound);
    packets_fini(&server->packets);
    jobs_free(server->jobs);
    LIST_EACH (struct arena, arena, &server->later_arenas)
        arena_free(arena);

    for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
        uv_close((uv_handle_t *)&signal_handles[i], NULL);
    uv_close((uv_handle_t *)&server->stop_timer, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
}

static enum exit_status run(struct invocation *call)
{
    struct server server = { .arena = call->arena,
                             .call = call,
                             .later_arenas = list_in(call->arena) };
    struct err err;
    enum exit_status status = settings_load(&server.settings, call);

    if (status != EXIT_DONE)
        return status;

    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
    mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
    log_set_level(server.settings.log_level);
    REQUIRE(uv_loop_init(&server.loop) == 0);
    watch_signals(&server);
    server.outbound = outbound_new();

    if (start(&server, &err) != RC_OK) {
        take_down(&server);
        return command_failed("%s", err.detail);
    }
    announce(&server);
    uv_run(&server.loop, UV_RUN_DEFAULT);
    take_down(&server);
    log_line(LOG_INFO, "stopped");
    log_finish();
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "config", "FILE", "the settings, in YAML; none is needed" },
    { "listen", "HOST:PORT", "default 127.0.0.1:8740" },
    { "store", "URL", "sqlite:, mysql:// or postgres://; default sqlite:data/bida.db" },
    { "control", "SOCKET", "a path at which to listen for bida reload" },
    { "paused", NULL, "send and lease nothing, so that a restored store can be looked at first" },
    { 0 },
};

const struct command serve_command = {
    .name = "serve",
    .summary = "Run the server, until SIGTERM or Ctrl-C; SIGHUP reloads its settings",
    .example = "  bida serve --config bida.yaml",
    .options = options,
    .run = run,
};
