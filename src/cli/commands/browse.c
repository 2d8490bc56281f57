/* These commands list jobs, messages or alerts, or show one record with its attempts. */
#include "cli/commands/browse.h"

#include <stdio.h>

#include "base/json/scan.h"
#include "base/text/text.h"
#include "cli/common/client.h"

#define DEFAULT_LIMIT 50

static const struct column attempt_columns[] = {
    { "ATTEMPT", "/attempt", CELL_TEXT },
    { "STARTED", "/started_at", CELL_TEXT },
    { "OUTCOME", "/outcome", CELL_TEXT },
    { "PROVIDER", "/provider", CELL_TEXT },
    { "CLASS", "/class", CELL_TEXT },
    { "ERROR", "/error", CELL_TEXT },
    { 0 },
};

static const struct column action_columns[] = {
    { "ACTION", "/action", CELL_TEXT },
    { "AT", "/at", CELL_TEXT },
    { "BY", "/by", CELL_TEXT },
    { "REASON", "/reason", CELL_TEXT },
    { 0 },
};

static const struct column job_columns[] = {
    { "ID", "/id", CELL_TEXT },         { "QUEUE", "/queue", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },   { "ATTEMPTS", "/attempts", CELL_COUNT },
    { "RUN AT", "/run_at", CELL_TEXT }, { "REFERENCE", "/reference", CELL_TEXT },
    { "ERROR", "/error", CELL_TEXT },   { 0 },
};

static const struct column job_lines[] = {
    { "id", "/id", CELL_TEXT },
    { "queue", "/queue", CELL_TEXT },
    { "batch", "/batch", CELL_TEXT },
    { "name", "/name", CELL_TEXT },
    { "group", "/group", CELL_TEXT },
    { "unique", "/unique", CELL_TEXT },
    { "step", "/step", CELL_TEXT },
    { "state", "/state", CELL_TEXT },
    { "blocked by", "/blocked_by", CELL_TEXT },
    { "waits for", "/blocking_job", CELL_TEXT },
    { "priority", "/priority", CELL_TEXT },
    { "key", "/key", CELL_TEXT },
    { "reference", "/reference", CELL_TEXT },
    { "created", "/created_at", CELL_TEXT },
    { "run at", "/run_at", CELL_TEXT },
    { "finished", "/finished_at", CELL_TEXT },
    { "error", "/error", CELL_TEXT },
    { "payload", "/payload", CELL_TEXT },
    { "result", "/result", CELL_TEXT },
    { 0 },
};

static const struct column message_columns[] = {
    { "ID", "/id", CELL_TEXT },
    { "TO", "/to", CELL_TEXT },
    { "KIND", "/kind", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "ATTEMPTS", "/attempts", CELL_COUNT },
    { "CREATED", "/created_at", CELL_TEXT },
    { "ERROR", "/error", CELL_TEXT },
    { 0 },
};

static const struct column message_lines[] = {
    { "id", "/id", CELL_TEXT },
    { "channel", "/channel", CELL_TEXT },
    { "to", "/to", CELL_TEXT },
    { "kind", "/kind", CELL_TEXT },
    { "batch", "/batch", CELL_TEXT },
    { "state", "/state", CELL_TEXT },
    { "key", "/key", CELL_TEXT },
    { "reference", "/reference", CELL_TEXT },
    { "created", "/created_at", CELL_TEXT },
    { "run at", "/run_at", CELL_TEXT },
    { "expires", "/expires_at", CELL_TEXT },
    { "finished", "/finished_at", CELL_TEXT },
    { "error", "/error", CELL_TEXT },
    { "receipt", "/receipt/at", CELL_TEXT },
    { "cause", "/receipt/error", CELL_TEXT },
    { "template", "/template", CELL_TEXT },
    { "params", "/params", CELL_TEXT },
    { "subject", "/subject", CELL_TEXT },
    { "text", "/text", CELL_TEXT },
    { 0 },
};

static const struct column alert_columns[] = {
    { "RAISED", "/raised_at", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "TYPE", "/type", CELL_TEXT },
    { "DETAIL", "/detail", CELL_WHOLE },
    { 0 },
};

const struct collection job_collection = { "jobs", job_columns, job_lines, action_columns, 0 };
const struct collection message_collection = { "messages", message_columns, message_lines,
                                               action_columns, 0 };

void browse_print_part(struct arena *arena, struct slice record, const char *pointer,
                       const struct column *columns)
{
    struct slice entries = json_find(arena, record, pointer);

    if (json_find(arena, entries, "/0").data != NULL) {
        putchar('\n');
        table_print(arena, entries, columns);
    }
}

enum exit_status browse_show(const struct invocation *call, const struct collection *collection,
                             const char *id)
{
    struct arena *arena = call->arena;
    const char *path =
        arena_printf(arena, "/v1/%s/%s", collection->name, outbound_escape(arena, id));
    struct slice record;
    struct err err;

    if (client_call(call, path, NO_SLICE, &record, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (client_printed_json(call, record))
        return EXIT_DONE;

    table_print_record(arena, record, collection->lines);
    browse_print_part(arena, record, "/attempts", attempt_columns);
    browse_print_part(arena, record, "/actions", collection->actions);
    return EXIT_DONE;
}

static const char *with_filters(const struct invocation *call, const char *bare_path)
{
    struct buf path = buf_in(call->arena);

    buf_printf(&path, "%s?", bare_path);
    for (const struct command_option *option = call->command->options; option->name; option++) {
        const char *value = command_option(call, option->name);

        if (value != NULL && strcmp(option->name, "limit") != 0)
            buf_printf(&path, "%s=%s&", text_replace(call->arena, option->name, "-", "_"),
                       outbound_escape(call->arena, value));
    }
    return buf_text(&path);
}

enum exit_status browse_list(const struct invocation *call, const struct collection *collection,
                             const char *path)
{
    const char *typed_limit = command_option(call, "limit");
    struct slice reply;
    struct err err;
    int64_t limit = collection->default_limit > 0 ? collection->default_limit : DEFAULT_LIMIT;

    if (typed_limit != NULL && (!text_to_int(slice_of(typed_limit), &limit) || limit < 1))
        return command_misused(call, "--limit must be a whole number, 1 or more");
    if (client_list(call, with_filters(call, path), limit, &reply, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (client_printed_json(call, reply))
        return EXIT_DONE;

    if (json_find(call->arena, reply, "/items/0").data == NULL)
        printf("no %s match\n", collection->name);
    else
        table_print(call->arena, json_find(call->arena, reply, "/items"), collection->columns);
    if (json_find_text(call->arena, reply, "/next") != NULL)
        printf("There are more; raise --limit to see them.\n");
    return EXIT_DONE;
}

static enum exit_status browse(const struct invocation *call, const struct collection *collection)
{
    if (call->operands.count > 0)
        return browse_show(call, collection, list_first(call->operands));
    return browse_list(call, collection, arena_printf(call->arena, "/v1/%s", collection->name));
}

static enum exit_status run_jobs(struct invocation *call)
{
    return browse(call, &job_collection);
}

static enum exit_status run_messages(struct invocation *call)
{
    return browse(call, &message_collection);
}

static void print_test_alert(const struct invocation *call, struct slice reply)
{
    const char *count = json_find_text(call->arena, reply, "/destinations");

    printf("A test alert is on its way to %s destination%s.\n", count,
           text_is(count, "1") ? "" : "s");
}

static enum exit_status send_test_alert(const struct invocation *call)
{
    struct client_request request = { .method = "POST", .path = "/v1/alerts/test" };

    if (!text_is(list_first(call->operands), "test"))
        return command_misused(call, "give \"test\", or nothing to list the alerts");
    for (const struct command_option *option = call->command->options; option->name; option++) {
        if (command_option(call, option->name) != NULL)
            return command_misused(call, "--%s does not go with test", option->name);
    }
    return client_print(call, request, print_test_alert);
}

static enum exit_status run_alerts(struct invocation *call)
{
    static const struct collection alerts = { .name = "alerts", .columns = alert_columns };

    if (call->operands.count > 0)
        return send_test_alert(call);
    return browse(call, &alerts);
}

static const struct command_option job_options[] = {
    { "queue", "NAME", "only the jobs in this queue" },
    { "state", "STATE", "waiting, running, succeeded, failed or cancelled" },
    { "reference", "TEXT", "only those with this reference" },
    { "name", "TEXT", "only those with this name" },
    { "group", "TEXT", "only those of this group" },
    { "class", "CLASS", "only those whose last failure had this error class" },
    { "limit", "N", "how many to show, newest first; default 50" },
    { 0 },
};

static const struct command_option message_options[] = {
    { "to", "RECIPIENT", "only those to this phone number or address" },
    { "channel", "CHANNEL", "sms, email, wechat, webhook or inbox" },
    { "state", "STATE",
      "queued, sent, delivered, undelivered, unknown, held, failed, expired or cancelled" },
    { "reference", "TEXT", "only those with this reference" },
    { "limit", "N", "how many to show, newest first; default 50" },
    { 0 },
};

static const struct command_option alert_options[] = {
    { "state", "STATE", "open or resolved" },
    { "type", "TYPE", "only this type, such as provider_paused" },
    { "limit", "N", "how many to show, newest first; default 50" },
    { 0 },
};

const struct command jobs_command = {
    .name = "jobs",
    .summary = "List jobs, or show one with its attempts",
    .operands = "[ID]",
    .max_operands = 1,
    .example = "  bida jobs --queue orders --state failed",
    .options = job_options,
    .is_client = true,
    .run = run_jobs,
};

const struct command messages_command = {
    .name = "messages",
    .summary = "List messages, or show one with its attempts",
    .operands = "[ID]",
    .max_operands = 1,
    .example = "  bida messages --to 13800138000",
    .options = message_options,
    .is_client = true,
    .run = run_messages,
};

const struct command alerts_command = {
    .name = "alerts",
    .summary = "List alerts, or send a test alert",
    .operands = "[test]",
    .max_operands = 1,
    .example = "  bida alerts --state open",
    .options = alert_options,
    .is_client = true,
    .run = run_alerts,
};
