/* `bida suppressions` imports and exports the suppression list. */
#include <stdio.h>

#include "base/json/scan.h"
#include "cli/common/client.h"
#include "cli/common/sheet_file.h"

static enum exit_status import(const struct invocation *call)
{
    const char *file = list_at(&call->operands, 1);
    struct arena *arena = call->arena;
    struct slice reply;
    struct err err;

    if (sheet_file_post(call, file, "/v1/suppressions.csv",
                        OPTIONS("scope", "reason", "column", "sheet", "encoding"), &reply,
                        &err) != RC_OK)
        return command_failed("%s: %s%s", file, err.detail, sheet_file_hint(err.code));

    for (struct json_walk walk = json_walk(json_find(arena, reply, "/faults")); json_next(&walk);)
        fprintf(stderr, "line %s: %s\n", json_find_text(arena, walk.value, "/line"),
                json_find_text(arena, walk.value, "/reason"));
    if (!client_printed_json(call, reply)) {
        printf("rows: %" PRId64 " added, %" PRId64 " unchanged, %" PRId64 " refused, %" PRId64
               " hidden\n",
               json_find_int(arena, reply, "/added"), json_find_int(arena, reply, "/unchanged"),
               json_find_int(arena, reply, "/refused"), json_find_int(arena, reply, "/hidden"));
    }
    return json_find_int(arena, reply, "/refused") > 0 ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_status export(const struct invocation *call) {
    bool is_xlsx = command_option(call, "xlsx") != NULL;
    struct client_request request = {
        .path = is_xlsx ? "/v1/suppressions.xlsx" : "/v1/suppressions.csv",
        .download = stdout,
    };
    struct slice none;
    struct err err;

    return client_send(call, request, &none, &err) == RC_OK ? EXIT_DONE : command_failed("%s", err.detail);
}

static const struct subcommand subcommands[] = {
    { "import", 1, NULL, OPTIONS("scope", "reason", "column", "sheet", "encoding"), import },
    { "export", 0, NULL, OPTIONS("xlsx"), export },
    { 0 },
};

static const struct command_option options[] = {
    { "scope", "SCOPE", "with import: promotion (the default) or all, for rows that have none" },
    { "reason", "TEXT", "with import: the reason, for rows that have none" },
    { "column", "HEADER", "with import: the column of the recipients, if that is unclear" },
    { "sheet", "NAME", "with import: the sheet of a workbook, if several could be meant" },
    { "encoding", "NAME", "with import: the encoding of a CSV file, such as gbk; default UTF-8" },
    { "xlsx", NULL, "with export: write a workbook instead of CSV" },
    { 0 },
};

const struct command suppressions_command = {
    .name = "suppressions",
    .summary = "Import a list of people who must get no promotions, or export all of them",
    .operands = "import FILE | export",
    .max_operands = 2,
    .example = "  bida suppressions import opt-outs.xlsx\n"
               "  bida suppressions export > suppressions.csv",
    .options = options,
    .is_client = true,
    .subcommands = subcommands,
};
