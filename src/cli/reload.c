#include <glib.h>

#include "base/json_scan.h"
#include "base/text.h"
#include "cli/server.h"
#include "cli/warnings.h"
#include "messages/receipts.h"
#include "tracking/pushes.h"

static bool is_reloaded(const char *name)
{
    return text_is(name, "tokens") || text_is(name, "providers") || text_is(name, "alerts") ||
           text_is(name, "alert_thresholds");
}

/* Warns of the settings of `one` that are different in `other` or, with `only_absent`, not there.
 */
static void warn_of_changes(struct list *warnings, struct slice one, struct slice other,
                            bool only_absent)
{
    struct arena *arena = warnings->arena;
    struct json_walk walk = json_walk(one);

    while (json_next(&walk)) {
        const char *name = json_find_text(arena, walk.name, "");
        struct slice value = json_find(arena, other, arena_printf(arena, "/%s", name));
        bool differs = only_absent ? value.data == NULL : !slice_equal(value, walk.value);

        if (differs && !is_reloaded(name)) {
            list_append(
                warnings,
                arena_printf(arena, "the change to \"%s\" takes effect at the next start", name));
        }
    }
}

static bool only_prints(const struct settings *settings)
{
    LIST_EACH (struct provider, provider, settings->messages.providers) {
        if (provider->type != &print_provider && !provider->is_stand_in)
            return false;
    }
    return true;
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

    /* A file that is only half written must not open the server to all, or have the texts that wait
     * failed, or printed and counted as sent. */
    if (fresh->access.callers.count == 0 && server->settings.access.callers.count > 0)
        return err_set(err, RC_INVALID, "they have no tokens; to do without any, restart");
    if (only_prints(fresh) && !only_prints(&server->settings))
        return err_set(err, RC_INVALID,
                       "they have no providers that send; to do without any, restart");
    return RC_OK;
}

static void put_in_force(struct server *server, struct arena *arena, const struct settings *fresh)
{
    struct list *tenants = arena_alloc(arena, sizeof *tenants);

    *tenants = access_tenants(&fresh->access, arena);
    message_settings_renew(&server->settings.messages, &fresh->messages);
    messages_fit_providers(&server->messages);
    alerts_renew(&server->alerts, &fresh->alerts);
    jobs_renew_lanes(server->jobs, tenants);
    server->audits.tenants = tenants;

    /* Only the HTTP listener reads these two, and it is on this thread. */
    server->settings.access = fresh->access;
    server->hooks = list_in(arena);
    receipts_add_hooks(&server->messages, &server->hooks);
    pushes_add_hooks(&server->tracking, &server->hooks);
}

enum rc server_reload(struct server *server, char **environment, struct list *warnings,
                      struct err *err)
{
    struct arena *arena = arena_new();
    struct settings *fresh = arena_zalloc(arena, sizeof *fresh);
    struct invocation call = *server->call;

    *err = (struct err){ .rc = RC_OK };
    call.arena = arena;
    call.environment = copy_environment(arena, environment);
    server->system.has_stale_settings = read_fresh(server, &call, fresh, err) != RC_OK;
    if (server->system.has_stale_settings) {
        log_line(LOG_ERROR, "the settings are not reloaded, and the old ones stay: %s",
                 err->detail);
        arena_free(arena);
        return err->rc;
    }

    *warnings = settings_warnings(fresh, arena);
    list_append(&server->later_arenas, arena);
    server->call->environment = call.environment;
    put_in_force(server, arena, fresh);
    warn_of_changes(warnings, fresh->json, server->settings.json, false);
    warn_of_changes(warnings, server->settings.json, fresh->json, true);
    LIST_EACH (const char, warning, warnings)
        log_line(LOG_WARN, "%s", warning);
    log_line(LOG_INFO, "the settings are reloaded tokens=%zu alerts=%zu",
             fresh->access.callers.count, fresh->alerts.destinations.count);
    return RC_OK;
}
