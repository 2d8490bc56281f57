#include <stdio.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/common/client.h"
#include "cli/common/output.h"

static const struct column columns[] = {
    { "NAME", "/name", CELL_TEXT },
    { "TYPE", "/type", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "SINCE", "/since", CELL_TEXT },
    { "NEXT PROBE", "/probe_at", CELL_TEXT },
    { "CAUSE", "/error", CELL_WHOLE },
    { 0 },
};

static enum exit_status list(const struct invocation *call)
{
    struct slice reply;
    struct err err;

    if (client_call(call, "/v1/providers", NO_SLICE, &reply, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (!client_printed_json(call, reply))
        table_print(call->arena, json_find(call->arena, reply, "/items"), columns);
    return EXIT_DONE;
}

static enum exit_status change(const struct invocation *call, const char *verb, const char *name)
{
    struct arena *arena = call->arena;
    const char *path =
        arena_printf(arena, "/v1/providers/%s/%s", outbound_escape(arena, name), verb);
    struct slice body = client_options_body(call, OPTIONS("reason"));
    struct slice reply;
    struct err err;

    if (client_call(call, path, body, &reply, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (!client_printed_json(call, reply))
        printf("provider %s: %s\n", name, json_find_text(arena, reply, "/state"));
    return EXIT_DONE;
}

static enum exit_status run(struct invocation *call)
{
    const char *verb = list_first(call->operands);

    if (verb == NULL || (text_is(verb, "list") && call->operands.count == 1))
        return list(call);
    if (call->operands.count != 2 || (!text_is(verb, "resume") && !text_is(verb, "pause")))
        return command_misused(call, "give \"resume\" or \"pause\", and a provider's name");
    return change(call, verb, call->operands.items[1]);
}

static const struct command_option options[] = {
    { "reason", "TEXT", "why; it is recorded with your token's name" },
    { 0 },
};

const struct command providers_command = {
    .name = "providers",
    .summary = "List the providers with their health, or resume or pause one",
    .operands = "[list | resume NAME | pause NAME]",
    .max_operands = 2,
    .example = "  bida providers resume main --reason \"topped up\"",
    .options = options,
    .is_client = true,
    .run = run,
};
