#include <stdio.h>

#include "base/json/scan.h"
#include "base/text/text.h"
#include "cli/commands/provider_test.h"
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

static void print_list(const struct invocation *call, struct slice reply)
{
    table_print(call->arena, json_find(call->arena, reply, "/items"), columns);
}

static void print_state(const struct invocation *call, struct slice provider)
{
    const char *name = list_at(&call->operands, 1);

    printf("provider %s: %s\n", name, json_find_text(call->arena, provider, "/state"));
}

static enum exit_status list(const struct invocation *call)
{
    if (command_option(call, "reason") != NULL)
        return command_misused(call, "--reason does not go with list here");
    return client_print(call, (struct client_request){ .path = "/v1/providers" }, print_list);
}

static enum exit_status run(struct invocation *call)
{
    const char *verb = list_first(call->operands);

    if (verb == NULL || (text_is(verb, "list") && call->operands.count == 1))
        return list(call);
    if (call->operands.count == 2 && text_is(verb, "test"))
        return provider_test_run(call, list_at(&call->operands, 1));
    if (call->operands.count != 2 || (!text_is(verb, "resume") && !text_is(verb, "pause")))
        return command_misused(call,
                               "give \"resume\", \"pause\" or \"test\", and a provider's name");

    const char *name = outbound_escape(call->arena, list_at(&call->operands, 1));
    struct client_request request = {
        .path = arena_printf(call->arena, "/v1/providers/%s/%s", name, verb),
        .body = client_options_body(call, OPTIONS("reason")),
    };

    return client_print(call, request, print_state);
}

static const struct command_option options[] = {
    { "reason", "TEXT",
      "resume, pause: the reason, saved in the action log with your token's name" },
    { "to", "RECIPIENT", "test: your own phone number or e-mail address" },
    { "template", "NAME", "test: the template to send, for a vendor that needs one" },
    { "params", "JSON", "test: the template's values, as in '{\"code\": \"123456\"}'" },
    { 0 },
};

const struct command providers_command = {
    .name = "providers",
    .summary = "List the providers with their health, or resume, pause or test one",
    .operands = "[list | resume NAME | pause NAME | test NAME]",
    .max_operands = 2,
    .example = "  bida providers resume main --reason \"topped up\"",
    .options = options,
    .is_client = true,
    .run = run,
};
