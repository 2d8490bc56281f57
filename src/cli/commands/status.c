#include <stdio.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"

static const struct column server_lines[] = {
    { "version", "/version", CELL_TEXT },    { "started", "/started_at", CELL_TEXT },
    { "store", "/store", CELL_TEXT },        { "FAULT", "/fault", CELL_TEXT },
    { "RESTORED", "/restored", CELL_WHOLE }, { "tenant", "/caller/tenant", CELL_TEXT },
    { "role", "/caller/role", CELL_TEXT },   { 0 },
};

static const struct column queue_columns[] = {
    { "QUEUE", "/name", CELL_TEXT },
    { "WAITING", "/counts/waiting", CELL_TEXT },
    { "RUNNING", "/counts/running", CELL_TEXT },
    { "SUCCEEDED", "/counts/succeeded", CELL_TEXT },
    { "FAILED", "/counts/failed", CELL_TEXT },
    { "CANCELLED", "/counts/cancelled", CELL_TEXT },
    { "OLDEST DUE", "/oldest_due_age", CELL_SECONDS },
    { "PAUSED", "/paused", CELL_TEXT },
    { 0 },
};

static const struct column collector_columns[] = {
    { "COLLECTOR", "/name", CELL_TEXT },
    { "BUFFERED", "/counts/buffered", CELL_TEXT },
    { "WRITTEN", "/counts/written", CELL_TEXT },
    { "FILTERED", "/counts/filtered", CELL_TEXT },
    { "REJECTED", "/counts/rejected", CELL_TEXT },
    { "ERROR", "/error", CELL_WHOLE },
    { 0 },
};

static const struct column source_columns[] = {
    { "SOURCE", "/name", CELL_TEXT },
    { "TYPE", "/type", CELL_TEXT },
    { "INTO", "/into", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "RECEIVED", "/counts/received", CELL_TEXT },
    { "REJECTED", "/counts/rejected", CELL_TEXT },
    { "ERROR", "/error", CELL_WHOLE },
    { 0 },
};

/* `server` is always there. The other parts are requested only if the server's store works. */
struct status {
    struct slice server;
    struct slice providers;
    struct slice messages;
    struct slice queues;
    struct slice alerts;
    struct slice collectors;
    struct slice sources;
};

static void print_providers(struct arena *arena, struct slice providers)
{
    struct json_walk walk = json_walk(json_find(arena, providers, "/items"));

    while (json_next(&walk)) {
        const char *type = json_find_text(arena, walk.value, "/type");
        const char *state = json_find_text(arena, walk.value, "/state");

        printf("provider   %s (%s)", json_find_text(arena, walk.value, "/name"), type);
        if (!text_is(state, "up"))
            printf(" is %s", state);
        puts(text_is(type, "print") ? ": SMS messages are only printed, and nothing is sent" : "");
    }
}

static void print_alerts(struct arena *arena, struct slice alerts)
{
    struct json_walk walk = json_walk(json_find(arena, alerts, "/items"));

    while (json_next(&walk)) {
        const char *detail = json_find_text(arena, walk.value, "/detail");

        /* The server's own lines have that one. */
        if (!text_is(json_find_text(arena, walk.value, "/type"), "restored"))
            printf("ALERT      %s\n", text_printable(arena, detail, SIZE_MAX));
    }
    if (json_find_text(arena, alerts, "/next") != NULL)
        puts("ALERT      there are more: bida alerts --state open");
}

static void print_message_counts(struct arena *arena, struct slice messages)
{
    struct json_walk walk = json_walk(json_find(arena, messages, "/counts"));
    struct buf line = buf_in(arena);

    while (json_next(&walk)) {
        if (!slice_is(walk.value, "0")) {
            buf_printf(&line, "%s%s %s", line.size == 0 ? "" : ", ", arena_text(arena, walk.value),
                       json_find_text(arena, walk.name, ""));
        }
    }
    if (messages.data != NULL)
        printf("messages   %s\n", line.size == 0 ? "none" : buf_text(&line));
}

static void print_status(const struct invocation *call, const struct status *status)
{
    struct arena *arena = call->arena;
    struct buf all = buf_in(arena);

    json_begin_object(&all, NULL);
    json_put_raw(&all, "server", status->server);
    json_put_raw(&all, "providers", json_find(arena, status->providers, "/items"));
    json_put_raw(&all, "messages", status->messages);
    json_put_raw(&all, "queues", json_find(arena, status->queues, "/items"));
    json_put_raw(&all, "collectors", json_find(arena, status->collectors, "/items"));
    json_put_raw(&all, "sources", json_find(arena, status->sources, "/items"));
    json_put_raw(&all, "alerts", json_find(arena, status->alerts, "/items"));
    json_end_object(&all);
    if (client_printed_json(call, buf_slice(&all)))
        return;

    table_print_record(arena, status->server, server_lines);
    if (slice_is(json_find(arena, status->server, "/paused"), "true"))
        puts("PAUSED     nothing is sent until the server is restarted without --paused");
    print_providers(arena, status->providers);
    print_message_counts(arena, status->messages);
    print_alerts(arena, status->alerts);
    browse_print_part(arena, status->queues, "/items", queue_columns);
    browse_print_part(arena, status->collectors, "/items", collector_columns);
    browse_print_part(arena, status->sources, "/items", source_columns);
}

static enum exit_status run(struct invocation *call)
{
    struct status status = { 0 };
    struct err err;

    if (client_call(call, "/v1/status", NO_SLICE, &status.server, &err) != RC_OK)
        return command_failed("%s", err.detail);

    bool has_fault = json_find_text(call->arena, status.server, "/fault") != NULL;

    if (!has_fault &&
        (client_call(call, "/v1/providers", NO_SLICE, &status.providers, &err) != RC_OK ||
         client_call(call, "/v1/messages/counts", NO_SLICE, &status.messages, &err) != RC_OK ||
         client_call(call, "/v1/alerts?state=open&limit=5", NO_SLICE, &status.alerts, &err) !=
             RC_OK ||
         client_call(call, "/v1/collectors", NO_SLICE, &status.collectors, &err) != RC_OK ||
         client_call(call, "/v1/sources", NO_SLICE, &status.sources, &err) != RC_OK ||
         client_list(call, "/v1/queues?", INT64_MAX, &status.queues, &err) != RC_OK))
        return command_failed("%s", err.detail);

    print_status(call, &status);
    return has_fault ? EXIT_FAILED : EXIT_DONE;
}

const struct command status_command = {
    .name = "status",
    .summary = "Show the server's health, alerts, providers, queues, collectors and sources",
    .example = "  bida status --url http://127.0.0.1:8740",
    .is_client = true,
    .run = run,
};
