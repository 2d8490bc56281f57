#include "server/settings.h"

#include <limits.h>

#include "base/json/yaml_file.h"
#include "base/text/text.h"
#include "db/db.h"
#include "server/overrides.h"
#include "transports/beanstalk/server.h"

static const struct setting tls_settings[] = {
    { "cert",
      "The PEM file of the certificate with which bida serves HTTPS. It then speaks no plain HTTP.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "key", "The PEM file of the private key of the HTTPS certificate.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { 0 },
};

static const struct setting limit_settings[] = {
    { "body", "The largest body that one HTTP request may have.",
      SETTING_SIZE(KIB, 256 * MIB, 16 * MIB) },
    { "file", "The largest file that may be uploaded.", SETTING_SIZE(KIB, 256 * MIB, 64 * MIB) },
    { "connections", "The most connections that each listener keeps open.",
      SETTING_INT(1, 1000000, 10000) },
    { "idle", "An HTTP connection that is silent for this long is closed.",
      SETTING_DURATION(SECOND_MS, DAY_MS, 2 * MINUTE_MS) },
    { "waiting_operations",
      "The most requests that may wait for the store, apart from long polls and vital work.",
      SETTING_INT(1, 1000000, 10000) },
    { 0 },
};

static const struct setting overload_settings[] = {
    { "delay",
      "Once work has waited this long, bida starts to refuse requests, the least urgent first.",
      SETTING_DURATION(1, HOUR_MS, 500) },
    { "load",
      "Above this load average, bida starts to refuse requests. With 0, the load is ignored.",
      SETTING_REAL(0, 100000, 0) },
    { 0 },
};

const struct setting server_settings[] = {
    { "listen", "The address of the API and the console. Any address but loopback needs tokens.",
      SETTING_TEXT(PATH_MAX, "127.0.0.1:8740") },
    { "public_listen",
      "A second address, which serves only customers' pages, vendors' hooks and /healthz.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "tls", "With a certificate and its key, both addresses speak only HTTPS.",
      SETTING_SECTION(tls_settings) },
    { "store", "The URL of the SQLite, MySQL or PostgreSQL database in which bida keeps all work.",
      SETTING_TEXT(PATH_MAX, "sqlite:data/bida.db") },
    { "log", "The lowest level of the lines that bida logs.",
      SETTING_CHOICE(log_level_names, LOG_INFO) },
    { "log_format", "With json, each line of the log is one JSON object.",
      SETTING_CHOICE(log_format_names, LOG_AS_TEXT) },
    { "limits", "The limits on requests and connections.", SETTING_SECTION(limit_settings) },
    { "overload", "The thresholds at which bida starts to refuse requests.",
      SETTING_SECTION(overload_settings) },
    { "tokens", "The tokens with which callers may use the API.", SETTING_LIST(token_settings) },
    { "beanstalk", "The listeners for the beanstalk protocol.", SETTING_LIST(beanstalk_settings) },
    { 0 },
};

static void read_engine(struct engine_settings *engine, struct fields *root, struct fields *limits)
{
    struct err err;

    engine->store_url = setting_text(root, "store");
    if (db_check_url(engine->store_url, &err) != RC_OK)
        fields_refuse(root, "store", "is not valid: %s", err.detail);
    engine->max_waiting = (size_t)setting_int(limits, "waiting_operations");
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

    file->root.settings = NULL;
    fields_open_child(&file->audit, &file->root, "audit");
    LIST_EACH (struct feature_state, state, &node->features) {
        const struct setting *audit = setting_find(state->feature->settings, "audit");

        file->root.settings = state->feature->settings;
        file->audit.settings = audit == NULL ? NULL : audit->children;

        if (state->feature->configure != NULL)
            state->feature->configure(state->self, node, file);
    }
    fields_close(&file->audit);
}

static enum rc read_all(struct settings *settings, struct arena *arena,
                        const struct invocation *call, struct slice json, struct err *err)
{
    struct settings_file file;
    struct fields *root = &file.root;
    struct fields limits;
    struct fields overload;

    fields_open(root, arena, json, "", err);
    root->settings = server_settings;
    fields_open_child(&limits, root, "limits");
    http_settings_read(&settings->http, root, &limits);
    read_engine(&settings->engine, root, &limits);
    settings->engine.store_url = text_or(command_option(call, "store"), settings->engine.store_url);
    fields_close(&limits);

    fields_open_child(&overload, root, "overload");
    settings->engine.overload.delay_ms = setting_int(&overload, "delay");
    settings->engine.overload.load = setting_real_or(&overload, "load", 0);
    fields_close(&overload);

    settings->log_level = setting_int(root, "log");
    settings->log_format = setting_int(root, "log_format");
    settings->beanstalk = beanstalk_read_settings(root, settings->http.max_connections);

    settings->node = (struct node){
        .arena = arena,
        .features = list_in(arena),
        .store_url = settings->engine.store_url,
        .daily_backup_folder = command_option(call, "daily-backup"),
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
    if (address_is_loopback(&settings->http.address))
        return RC_OK;

    if (node->access.callers.count == 0) {
        return err_set(err, RC_INVALID,
                       "cannot listen on %s without tokens, as anyone who reaches it could send "
                       "messages; add \"tokens\" to the settings, or listen on 127.0.0.1",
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

    settings->json = file.json;
    if (overrides_apply(&settings->json, arena, call->environment, err) != RC_OK)
        return err->rc;
    if (read_all(settings, arena, call, settings->json, err) != RC_OK)
        return overrides_locate(&file, arena, call->environment, err);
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
