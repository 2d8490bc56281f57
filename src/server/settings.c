#include "server/settings.h"

#include <limits.h>

#include "base/clock.h"
#include "base/json/yaml_file.h"
#include "base/text/text.h"
#include "db/db.h"
#include "transports/beanstalk/settings.h"

#define DEFAULT_STORE "sqlite:data/bida.db"
#define DEFAULT_MAX_WAITING 10000
#define MOST_WAITING 1000000
#define DEFAULT_OVERLOAD_DELAY_MS 500
#define HIGHEST_LOAD 100000

static void read_overload(struct overload_settings *overload, struct fields *root)
{
    struct fields section;

    fields_open_child(&section, root, "overload");
    overload->delay_ms = fields_duration(&section, "delay", 1, HOUR_MS, DEFAULT_OVERLOAD_DELAY_MS);
    overload->load = fields_real(&section, "load", 0, HIGHEST_LOAD, 0);
    fields_close(&section);
}

static void read_engine(struct engine_settings *engine, struct fields *root, struct fields *limits)
{
    const char *url = fields_text(root, "store", PATH_MAX);
    struct err err;

    engine->store_url = url == NULL ? DEFAULT_STORE : url;
    if (db_check_url(engine->store_url, &err) != RC_OK)
        fields_refuse(root, "store", "is not valid: %s", err.detail);
    engine->max_waiting =
        (size_t)fields_int(limits, "waiting_operations", 1, MOST_WAITING, DEFAULT_MAX_WAITING);
}

static void read_features(struct node *node, struct settings_file *file)
{
    struct list *tenants = arena_alloc(node->arena, sizeof *tenants);

    access_read_settings(&node->access, &file->root);
    *tenants = access_tenants(&node->access, node->arena);
    node->tenants = tenants;

    for (const struct feature *const *feature = features; *feature != NULL; feature++) {
        struct feature_state *state = arena_alloc(node->arena, sizeof *state);
        const char **self = arena_zalloc(node->arena, max_size((*feature)->size, sizeof *self));

        *self = (*feature)->name;
        *state = (struct feature_state){ *feature, (void *)self };
        list_append(&node->features, state);
    }

    fields_open_child(&file->audit, &file->root, "audit");
    LIST_EACH (struct feature_state, state, &node->features) {
        if (state->feature->configure != NULL)
            state->feature->configure(state->self, node, file);
    }
    fields_close(&file->audit);
}

static enum rc read_all(struct settings *settings, struct arena *arena, struct slice json,
                        struct err *err)
{
    struct settings_file file;
    struct fields *root = &file.root;
    struct fields limits;

    fields_open(root, arena, json, "", err);
    fields_open_child(&limits, root, "limits");
    http_settings_read(&settings->http, root, &limits);
    read_engine(&settings->engine, root, &limits);
    fields_close(&limits);
    read_overload(&settings->engine.overload, root);
    settings->log_level = fields_choice(root, "log", log_level_names, LOG_LEVEL_COUNT, LOG_INFO);
    settings->beanstalk = beanstalk_read_settings(root, settings->http.max_connections);

    settings->node = (struct node){
        .arena = arena,
        .features = list_in(arena),
        .warnings = list_in(arena),
        .buffers = list_in(arena),
    };
    read_features(&settings->node, &file);
    return fields_close(root);
}

static enum rc apply_options(struct settings *settings, struct arena *arena,
                             const struct invocation *call, struct err *err)
{
    const char *listen = command_option(call, "listen");
    struct node *node = &settings->node;

    if (listen != NULL && address_parse(listen, &settings->http.address, err) != RC_OK)
        return err_wrap(err, "--listen");
    settings->engine.store_url = text_or(command_option(call, "store"), settings->engine.store_url);

    node->store_url = settings->engine.store_url;
    if (address_is_loopback(&settings->http.address))
        return RC_OK;

    if (node->access.callers.count == 0) {
        return err_set(err, RC_INVALID,
                       "cannot listen on %s without tokens, as anyone who reaches it could "
                       "send texts; add \"tokens\" to the settings, or listen on 127.0.0.1",
                       address_text(arena, &settings->http.address));
    }
    LIST_EACH (struct caller, caller, &node->access.callers) {
        if (caller->token.size < SHORTEST_SAFE_SECRET)
            node_warn(node, "the token of %s is short enough to guess",
                      log_quote(arena, caller->name));
    }
    return RC_OK;
}

enum rc settings_read(struct settings *settings, struct arena *arena, const struct invocation *call,
                      struct err *err)
{
    const char *path = command_option(call, "config");
    struct yaml_file file = { .path = "the default settings" };

    err_clear(err);
    if (path != NULL && yaml_file_read(&file, arena, path, call->environment, err) != RC_OK)
        return err->rc;
    if (read_all(settings, arena, file.json, err) != RC_OK)
        return yaml_file_locate(&file, err);
    settings->json = file.json;
    return apply_options(settings, arena, call, err);
}

enum exit_status settings_load(struct settings *settings, const struct invocation *call)
{
    const char *listen = command_option(call, "listen");
    const char *store = command_option(call, "store");
    struct address address;
    struct err err;

    if (listen != NULL && address_parse(listen, &address, &err) != RC_OK)
        return command_misused(call, "--listen %s", err.detail);
    if (store != NULL && db_check_url(store, &err) != RC_OK)
        return command_misused(call, "--store is not valid: %s", err.detail);
    if (settings_read(settings, call->arena, call, &err) != RC_OK)
        return command_failed("%s", err.detail);
    return EXIT_DONE;
}
