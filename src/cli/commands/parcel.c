/* `bida parcel` shows parcels, and maintains the carriers' code maps. */
#include <stdio.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"
#include "cli/common/sheet_file.h"

static const struct column parcel_columns[] = {
    { "CARRIER", "/carrier", CELL_TEXT },
    { "NUMBER", "/number", CELL_TEXT },
    { "STATUS", "/status", CELL_TEXT },
    { "NAME", "/name", CELL_TEXT },
    { "LAST SEEN", "/last_seen_at", CELL_TEXT },
    { "REFERENCE", "/reference", CELL_TEXT },
    { 0 },
};

static const struct column parcel_lines[] = {
    { "carrier", "/carrier", CELL_TEXT },
    { "number", "/number", CELL_TEXT },
    { "reference", "/reference", CELL_TEXT },
    { "status", "/status", CELL_TEXT },
    { "name", "/name", CELL_TEXT },
    { "leg", "/leg", CELL_TEXT },
    { "last seen", "/last_seen_at", CELL_TEXT },
    { "silent", "/silent", CELL_TEXT },
    { "page", "/tracking_url", CELL_TEXT },
    { "via", "/via", CELL_TEXT },
    { "via state", "/subscription/state", CELL_TEXT },
    { "via error", "/subscription/error", CELL_TEXT },
    { 0 },
};

static const struct column subscriber_columns[] = {
    { "NOTIFY", "/to", CELL_TEXT },
    { "CHANNEL", "/channel", CELL_TEXT },
    { "TEMPLATE", "/template", CELL_TEXT },
    { "STATUSES", "/statuses", CELL_WHOLE },
    { 0 },
};

static const struct column event_columns[] = {
    { "AT", "/at", CELL_TEXT },
    { "CODE", "/code", CELL_TEXT },
    { "STATUS", "/status", CELL_TEXT },
    { "LOCATION", "/location", CELL_TEXT },
    { "DESCRIPTION", "/description", CELL_WHOLE },
    { 0 },
};

static const struct column code_columns[] = {
    { "CODE", "/code", CELL_TEXT },
    { "STATUS", "/status", CELL_TEXT },
    { "NAME", "/name", CELL_TEXT },
    { "RANK", "/rank", CELL_TEXT },
    { "VISIBLE", "/visible", CELL_TEXT },
    { "BUILT IN", "/built_in", CELL_TEXT },
    { 0 },
};

static const struct column unmapped_columns[] = {
    { "CARRIER", "/carrier", CELL_TEXT },
    { "CODE", "/code", CELL_TEXT },
    { "COUNT", "/count", CELL_TEXT },
    { "LAST SEEN", "/last_seen_at", CELL_TEXT },
    { "PARCEL", "/sample/number", CELL_TEXT },
    { "DESCRIPTION", "/sample/description", CELL_WHOLE },
    { 0 },
};

static const char *operand(const struct invocation *call, size_t index)
{
    return outbound_escape(call->arena, list_at(&call->operands, index));
}

static const char *carrier_path(const struct invocation *call, const char *rest)
{
    return arena_printf(call->arena, "/v1/carriers/%s/%s", operand(call, 1), rest);
}

static void print_parcel(const struct invocation *call, struct slice parcel)
{
    table_print_record(call->arena, parcel, parcel_lines);
    browse_print_part(call->arena, parcel, "/notify", subscriber_columns);
    browse_print_part(call->arena, parcel, "/events", event_columns);
}

static enum exit_status show(const struct invocation *call)
{
    const char *path =
        arena_printf(call->arena, "/v1/parcels/%s/%s", operand(call, 1), operand(call, 2));

    return client_print(call, (struct client_request){ .path = path }, print_parcel);
}

static enum exit_status list(const struct invocation *call)
{
    static const struct collection parcels = { .name = "parcels", .columns = parcel_columns };

    return browse_list(call, &parcels, "/v1/parcels");
}

static enum exit_status list_unmapped(const struct invocation *call)
{
    static const struct collection codes = { .name = "unmapped codes",
                                             .columns = unmapped_columns };

    return browse_list(call, &codes, "/v1/unmapped-codes");
}

static enum exit_status list_codes(const struct invocation *call)
{
    static const struct collection codes = { .name = "codes",
                                             .columns = code_columns,
                                             .default_limit = INT32_MAX };

    return browse_list(call, &codes, carrier_path(call, "codes"));
}

static void print_code(const struct invocation *call, struct slice code)
{
    const char *list = arena_printf(call->arena, "[%s]", arena_text(call->arena, code));

    table_print(call->arena, slice_of(list), code_columns);
}

static enum exit_status map_code(const struct invocation *call)
{
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "status", list_at(&call->operands, 3));
    if (command_option(call, "hidden") != NULL)
        json_put_bool(&body, "visible", false);
    client_put_options(call, &body, OPTIONS("name", "rank"));
    json_end_object(&body);

    struct client_request request = {
        .method = "PUT",
        .path = carrier_path(call, arena_printf(call->arena, "codes/%s", operand(call, 2))),
        .body = buf_slice(&body),
    };

    return client_print(call, request, print_code);
}

static enum exit_status import_codes(const struct invocation *call)
{
    const char *path = command_option(call, "import");
    struct arena *arena = call->arena;
    struct slice reply;
    struct err err;

    if (sheet_file_post(call, path, carrier_path(call, "codes.csv"), OPTIONS("encoding", "sheet"),
                        &reply, &err) != RC_OK)
        return command_failed("%s: %s%s", path, err.detail, sheet_file_hint(err.code));
    if (!client_printed_json(call, reply)) {
        printf("codes: %" PRId64 " added, %" PRId64 " changed, %" PRId64 " unchanged\n",
               json_find_int(arena, reply, "/added"), json_find_int(arena, reply, "/changed"),
               json_find_int(arena, reply, "/unchanged"));
        if (json_find_int(arena, reply, "/hidden") > 0)
            printf("hidden rows that were left out: %s\n", json_find_text(arena, reply, "/hidden"));
        if (json_find(arena, reply, "/ignored_columns/0").data != NULL)
            printf("columns that were not used: %s\n",
                   json_find_text(arena, reply, "/ignored_columns"));
    }
    return EXIT_DONE;
}

static enum exit_status export_codes(const struct invocation *call)
{
    struct client_request request = { .path = carrier_path(call, "codes.csv"), .wants_file = true };
    struct slice file;
    struct err err;

    if (client_send(call, request, &file, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (fwrite(file.data, 1, file.size, stdout) < file.size || fflush(stdout) != 0)
        return command_failed("cannot write the file");
    return EXIT_DONE;
}

static const struct subcommand subcommands[] = {
    { "show", 2, NULL, OPTIONS(NULL), show },
    { "list", 0, NULL, OPTIONS("status", "carrier", "reference", "silent", "silent-for", "limit"),
      list },
    { "codes", 0, NULL, OPTIONS("limit"), list_unmapped },
    { "codes", 1, "import", OPTIONS("import", "encoding", "sheet"), import_codes },
    { "codes", 1, "export", OPTIONS("export"), export_codes },
    { "codes", 1, NULL, OPTIONS("limit"), list_codes },
    { "codes", 3, NULL, OPTIONS("name", "rank", "hidden"), map_code },
    { 0 },
};

static const struct command_option options[] = {
    { "status", "STATUS", "list: only those with this status" },
    { "carrier", "CARRIER", "list: only those of this carrier" },
    { "reference", "TEXT", "list: only those with this reference" },
    { "silent", NULL, "list: only those with no event for longer than the settings allow" },
    { "silent-for", "DURATION",
      "list: only those still on their way, with no event for this long" },
    { "limit", "N", "how many to show; default 50, or all of a carrier's codes" },
    { "import", "FILE", "codes CARRIER: add or change the codes in this CSV file" },
    { "sheet", "NAME", "with --import: the sheet of a workbook, if several could be meant" },
    { "encoding", "NAME", "with --import: the file's encoding, such as gbk; default UTF-8" },
    { "export", NULL, "codes CARRIER: print the carrier's codes as CSV" },
    { "name", "TEXT", "codes CARRIER CODE STATUS: the name that customers see" },
    { "rank", "N", "codes CARRIER CODE STATUS: the code's rank; default the rank of its status" },
    { "hidden", NULL, "codes CARRIER CODE STATUS: do not notify customers of this code" },
    { 0 },
};

const struct command parcel_command = {
    .name = "parcel",
    .summary = "Show or list parcels, and map carriers' codes",
    .operands = "show CARRIER NUMBER | list | codes [CARRIER [CODE STATUS]]",
    .max_operands = 4,
    .example = "  bida parcel show sf SF1234567890\n"
               "  bida parcel codes                      # list unmapped codes\n"
               "  bida parcel codes sf 501 in_transit",
    .options = options,
    .is_client = true,
    .subcommands = subcommands,
};
