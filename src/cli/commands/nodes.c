/* `bida nodes` lists the nodes of a store, and `bida health` asks one whether it works. */
#include "base/json/scan.h"
#include "base/text/text.h"
#include "cli/common/client.h"
#include "cli/common/output.h"

static const struct column columns[] = {
    { "HOST", "/host", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "VERSION", "/version", CELL_TEXT },
    { "STORE VERSION", "/store_version", CELL_TEXT },
    { "STARTED", "/started_at", CELL_TEXT },
    { "SEEN", "/seen_at", CELL_TEXT },
    { 0 },
};

static void print_nodes(const struct invocation *call, struct slice reply)
{
    table_print(call->arena, json_find(call->arena, reply, "/items"), columns);
    if (slice_is(json_find(call->arena, reply, "/upgrading"), "true"))
        puts("an upgrade is under way; once every node is new, run: bida nodes finish-upgrade");
}

static enum exit_status run_nodes(struct invocation *call)
{
    const char *verb = text_or(list_first(call->operands), "list");
    struct client_request finish = { .path = "/v1/nodes/finish-upgrade", .body = slice_of("{}") };

    if (text_is(verb, "finish-upgrade"))
        return client_print(call, finish, print_nodes);
    if (!text_is(verb, "list"))
        return command_misused(call, "give \"list\" or \"finish-upgrade\"");
    return client_print(call, (struct client_request){ .path = "/v1/nodes" }, print_nodes);
}

const struct command nodes_command = {
    .name = "nodes",
    .summary = "List the nodes with their versions, or finish an upgrade",
    .operands = "[list | finish-upgrade]",
    .max_operands = 1,
    .example = "  bida nodes finish-upgrade",
    .is_client = true,
    .run = run_nodes,
};

static void print_health(const struct invocation *call, struct slice reply)
{
    puts(json_find_text(call->arena, reply, "/status"));
}

static enum exit_status run_health(struct invocation *call)
{
    return client_print(call, (struct client_request){ .path = "/healthz" }, print_health);
}

const struct command health_command = {
    .name = "health",
    .summary = "Fail unless the server answers and can write its store; it needs no token",
    .example = "  bida health",
    .is_client = true,
    .run = run_health,
};
