#include <glib.h>

#include "base/json/scan.h"
#include "base/text/text.h"
#include "core/alerts/alerts.h"
#include "core/jobs/runner/runner.h"
#include "server/server.h"

static bool is_reloadable(const char *name)
{
    for (const struct feature *const *feature = features; *feature != NULL; feature++) {
        if ((*feature)->reloaded != NULL && g_strv_contains((*feature)->reloaded, name))
            return true;
    }
    return text_is(name, "tokens");
}

/* Warns about each setting of `one` that differs in `other`. With `only_absent`, it warns only
 * about those that `other` lacks. */
static void warn_of_changes(struct list *warnings, struct slice one, struct slice other,
                            bool only_absent)
{
    struct arena *arena = warnings->arena;
    struct json_walk walk = json_walk(one);

    while (json_next(&walk)) {
        const char *name = json_find_text(arena, walk.name, "");
        struct slice value = json_find(arena, other, arena_printf(arena, "/%s", name));
        bool differs = only_absent ? value.data == NULL : !slice_equal(value, walk.value);

        if (differs && !is_reloadable(name)) {
            list_append(
                warnings,
                arena_printf(arena, "the change to \"%s\" takes effect at the next start", name));
        }
    }
}

static char **copy_environment(struct arena *arena, char **environment)
{
    char **copy = arena_zalloc(arena, (g_strv_length(environment) + 1) * sizeof *copy);

    for (size_t i = 0; environment[i] != NULL; i++)
        copy[i] = (char *)arena_strdup(arena, environment[i]);
    return copy;
}

static enum rc read_fresh(const struct server *server, struct invocation *call,
                          struct settings *fresh, struct err *err)
{
    if (command_option(call, "config") == NULL)
        return err_set(err, RC_INVALID, "the server was started without --config");
    if (settings_read(fresh, call->arena, call, err) != RC_OK)
        return err->rc;

    /* A file that is only half written must not open the server to everyone. */
    if (fresh->node.access.callers.count == 0 && server->node->access.callers.count > 0)
        return err_set(err, RC_INVALID,
                       "the new settings have no tokens; to run without any, restart the server");

    for (size_t i = 0; i < fresh->node.features.count && err->rc == RC_OK; i++) {
        const struct feature_state *running = list_at(&server->node->features, i);
        const struct feature_state *newer = list_at(&fresh->node.features, i);

        if (running->feature->check_reload != NULL)
            running->feature->check_reload(running->self, newer->self, err);
    }
    return err->rc;
}

static void apply_settings(struct server *server, const struct node *fresh)
{
    struct node *node = server->node;

    for (size_t i = 0; i < node->features.count; i++) {
        const struct feature_state *running = list_at(&node->features, i);
        const struct feature_state *newer = list_at(&fresh->features, i);

        if (running->feature->reload != NULL)
            running->feature->reload(running->self, newer->self);
    }
    node->tenants = fresh->tenants;
    jobs_renew_runners(node->jobs, node->tenants);

    server_add_hooks(server, fresh->arena);

    /* Only the listener of the API reads this, and it is on this thread. */
    node->access.callers = fresh->access.callers;
}

enum rc server_reload(struct server *server, char **environment, struct list *warnings,
                      struct err *err)
{
    struct arena *arena = arena_new();
    struct settings *fresh = arena_zalloc(arena, sizeof *fresh);
    struct invocation call = *server->call;

    err_clear(err);
    call.arena = arena;
    call.environment = copy_environment(arena, environment);
    server->system.has_stale_settings = read_fresh(server, &call, fresh, err) != RC_OK;
    if (server->system.has_stale_settings) {
        log_line(LOG_ERROR, "the settings are not reloaded, and the old ones are still in use: %s",
                 err->detail);
        arena_free(arena);
        return err->rc;
    }

    *warnings = fresh->node.warnings;
    list_append(&server->reload_arenas, arena);
    server->call->environment = call.environment;
    apply_settings(server, &fresh->node);
    warn_of_changes(warnings, fresh->json, server->settings.json, false);
    warn_of_changes(warnings, server->settings.json, fresh->json, true);
    LIST_EACH (const char, warning, warnings)
        log_line(LOG_WARN, "%s", warning);
    log_line(LOG_INFO, "the settings are reloaded tokens=%zu alerts=%zu",
             fresh->node.access.callers.count, fresh->node.alerts->settings->destinations.count);
    return RC_OK;
}
