/* `bida audit` runs an audit, or shows an earlier one. */
#include <stdio.h>

#include "base/json/scan.h"
#include "base/text/text.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"

static const struct column audit_columns[] = {
    { "ID", "/id", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "FINDINGS", "/finding_count", CELL_TEXT },
    { "CREATED", "/created_at", CELL_TEXT },
    { "BY", "/by", CELL_TEXT },
    { 0 },
};

static const struct column finding_columns[] = {
    { "TYPE", "/type", CELL_TEXT },
    { "SUBJECT", "/subject", CELL_TEXT },
    { "DETAIL", "/detail", CELL_WHOLE },
    { 0 },
};

static const char *path_to_wait(struct arena *arena, const char *id)
{
    return arena_printf(arena, "/v1/audits/%s?wait=30", outbound_escape(arena, id));
}

static enum rc await_audit(const struct invocation *call, struct slice *audit, struct err *err)
{
    struct arena *arena = call->arena;
    const char *id = list_first(call->operands);
    enum rc rc = id == NULL ? client_call(call, "/v1/audits", slice_of("{}"), audit, err)
                            : client_call(call, path_to_wait(arena, id), NO_SLICE, audit, err);

    while (rc == RC_OK && !text_is(json_find_text(arena, *audit, "/state"), "finished")) {
        id = text_or(json_find_text(arena, *audit, "/id"), "");
        rc = client_call(call, path_to_wait(arena, id), NO_SLICE, audit, err);
    }
    return rc;
}

static enum exit_status run(struct invocation *call)
{
    static const struct collection audits = { .name = "audits", .columns = audit_columns };
    struct arena *arena = call->arena;
    struct slice audit;
    struct err err;

    if (text_is(list_first(call->operands), "list"))
        return browse_list(call, &audits, "/v1/audits");
    if (command_option(call, "limit") != NULL)
        return command_misused(call, "--limit goes only with list");
    if (await_audit(call, &audit, &err) != RC_OK)
        return command_failed("%s", err.detail);

    int64_t findings = json_find_int(arena, audit, "/finding_count");

    if (!client_printed_json(call, audit)) {
        printf("checked   packets %" PRId64 ", claims %" PRId64 ", queues %" PRId64
               ", batches %" PRId64 "\nfindings  %" PRId64 "\n",
               json_find_int(arena, audit, "/checked/packets"),
               json_find_int(arena, audit, "/checked/claims"),
               json_find_int(arena, audit, "/checked/queues"),
               json_find_int(arena, audit, "/checked/batches"), findings);
        browse_print_part(arena, audit, "/findings", finding_columns);
    }
    return findings == 0 ? EXIT_DONE : EXIT_FAILED;
}

static const struct command_option options[] = {
    { "limit", "N", "list: how many to show; default 50" },
    { 0 },
};

const struct command audit_command = {
    .name = "audit",
    .summary = "Check all amounts and counts against the stored rows; exits with 1 if any differ",
    .operands = "[ID | list]",
    .max_operands = 1,
    .example = "  bida audit         # run one now\n"
               "  bida audit list    # list earlier audits",
    .options = options,
    .is_client = true,
    .run = run,
};
