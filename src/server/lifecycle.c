/* Starts and stops the engine and the features. The listeners and the signals are in serve.c. */
#include "core/api/action_log.h"
#include "core/api/hooks.h"
#include "core/api/submitter.h"
#include "core/jobs/runner/runner.h"
#include "core/site/site.h"
#include "messages/messages.h"
#include "server/server.h"
#include "transports/http/console.h"

/* A stop waits this long for the work in flight: replies from gateways and endpoints, jobs that
 * beanstalk workers have reserved, and flushes. */
#define STOP_GRACE_MS (10 * SECOND_MS)

void server_add_hooks(struct server *server, struct arena *arena)
{
    struct list *hooks = arena_alloc(arena, sizeof *hooks);

    *hooks = list_in(arena);
    LIST_EACH (struct feature_state, state, &server->node->features) {
        if (state->feature->add_hooks != NULL)
            state->feature->add_hooks(state->self, hooks);
    }
    server->hooks.hooks = hooks;
}

static void add_feature(struct server *server, const struct feature *feature, void *self)
{
    if (feature->init != NULL)
        feature->init(self, server->node);
    for (size_t i = 0; feature->routes != NULL && feature->routes[i] != NULL; i++)
        router_add(&server->node->router, feature->routes[i], self);
    if (feature->write_metrics != NULL)
        system_add_metrics(&server->system,
                           (struct metrics_source){ feature->write_metrics, self });
}

static void init_features(struct server *server)
{
    struct node *node = server->node;

    router_init(&node->router, node->arena);
    system_init(&server->system, node->arena, node->engine, &node->router,
                node->messages->settings->default_country);
    server->system.is_paused = node->is_paused;
    LIST_EACH (struct feature_state, state, &node->features)
        add_feature(server, state->feature, state->self);
    server_add_hooks(server, node->arena);

    router_add(&node->router, hook_routes, &server->hooks);
    router_add(&node->router, action_routes, NULL);
    router_add(&node->router, backup_routes, &server->backups);
    router_add(&node->router, system_routes, &server->system);
    router_add(&node->router, console_routes, NULL);
    system_add_metrics(&server->system, backups_metrics(&server->backups));
    system_add_metrics(&server->system,
                       (struct metrics_source){ beanstalk_write_metrics, &server->beanstalk });
}

enum rc server_open(struct server *server, struct err *err)
{
    struct node *node = &server->settings.node;

    server->node = node;
    server->reload_arenas = list_in(server->call->arena);
    node->is_paused = command_option(server->call, "paused") != NULL;
    node->outbound = outbound_new();
    stopper_init(&node->stopper);

    if (engine_new(&server->settings.engine, &node->engine, err) != RC_OK)
        return err->rc;
    node->submitter = submitter_new(node->engine, node->access.sign_ins, &node->stopper);
    init_features(server);
    return site_open(node->site, node->engine, err);
}

enum rc server_start_work(struct server *server, struct err *err)
{
    struct node *node = server->node;

    if (jobs_check_clock(node->jobs, err) != RC_OK ||
        server_secure_restored(server, err) != RC_OK ||
        jobs_start(node->jobs, node->tenants, err) != RC_OK)
        return err->rc;

    LIST_EACH (struct feature_state, state, &node->features) {
        if (state->feature->start != NULL)
            state->feature->start(state->self);
    }
    return RC_OK;
}

void server_wind_down(struct server *server)
{
    server->node->jobs->is_winding_down = true;
    server->stop_by_ms = clock_steady_ms() + STOP_GRACE_MS;
    stopper_set(&server->node->stopper);
}

bool server_is_winding_down(const struct server *server)
{
    bool has_work_in_flight = server->node->jobs->attempts_in_flight > 0 ||
                              beanstalk_has_busy_workers(&server->beanstalk) ||
                              server->node->stopper.busy_count > 0;

    return has_work_in_flight && clock_steady_ms() < server->stop_by_ms;
}

/* Each step stops the work that feeds the next: first threads, then transfers, then results. */
void server_close(struct server *server)
{
    struct node *node = server->node;
    struct list started = node->engine == NULL ? list_in(node->arena) : node->features;

    stopper_set(&node->stopper);
    submitter_free(node->submitter);
    LIST_EACH (struct feature_state, state, &started) {
        if (state->feature->stop != NULL)
            state->feature->stop(state->self);
    }
    outbound_stop(node->outbound, max_i64(0, server->stop_by_ms - clock_steady_ms()));
    engine_free(node->engine);
    outbound_free(node->outbound);
    LIST_EACH (struct feature_state, state, &started) {
        if (state->feature->fini != NULL)
            state->feature->fini(state->self);
    }
    stopper_fini(&node->stopper);
    LIST_EACH (struct arena, arena, &server->reload_arenas)
        arena_free(arena);
}
