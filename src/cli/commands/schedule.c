#include <stdio.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"

static const struct column columns[] = {
    { "NAME", "/name", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "CRON", "/cron", CELL_TEXT },
    { "EVERY", "/every", CELL_SECONDS },
    { "QUEUE", "/queue", CELL_TEXT },
    { "NEXT RUN", "/next_runs/0", CELL_TEXT },
    { "LAST RUN", "/last_run/state", CELL_TEXT },
    { 0 },
};

static const struct column lines[] = {
    { "name", "/name", CELL_TEXT },
    { "state", "/state", CELL_TEXT },
    { "cron", "/cron", CELL_TEXT },
    { "timezone", "/timezone", CELL_TEXT },
    { "every", "/every", CELL_SECONDS },
    { "queue", "/queue", CELL_TEXT },
    { "payload", "/payload", CELL_TEXT },
    { "overlap", "/overlap", CELL_TEXT },
    { "missed", "/missed", CELL_TEXT },
    { "next run", "/next_runs/0", CELL_TEXT },
    { "last run", "/last_run/state", CELL_TEXT },
    { 0 },
};

static const struct column history_columns[] = {
    { "SCHEDULED FOR", "/scheduled_for", CELL_TEXT },
    { "OUTCOME", "/outcome", CELL_TEXT },
    { "JOB", "/job", CELL_TEXT },
    { "UNTIL", "/until", CELL_TEXT },
    { 0 },
};

static const struct collection collection = { .name = "schedules", .columns = columns };

static void print_schedule(const struct invocation *call, struct slice schedule)
{
    table_print_record(call->arena, schedule, lines);
    browse_print_part(call->arena, schedule, "/history", history_columns);
}

static void print_run(const struct invocation *call, struct slice job)
{
    printf("started as job %s\n", json_find_text(call->arena, job, "/id"));
}

static void print_deletion(const struct invocation *call, struct slice schedule)
{
    printf("schedule %s: deleted\n", json_find_text(call->arena, schedule, "/name"));
}

static enum exit_status set(const struct invocation *call, const char *path)
{
    const char *typed = text_or(command_option(call, "payload"), "null");
    struct slice payload = json_or_absent(slice_of(typed));
    struct buf body = buf_in(call->arena);

    if (payload.data == NULL)
        return command_misused(call, "--payload must be JSON; put a string in double quotes");
    json_begin_object(&body, NULL);
    client_put_options(call, &body,
                       OPTIONS("cron", "timezone", "every", "queue", "overlap", "missed"));
    json_put_raw(&body, "payload", payload);
    json_end_object(&body);
    return client_print(
        call, (struct client_request){ .method = "PUT", .path = path, .body = buf_slice(&body) },
        print_schedule);
}

static enum exit_status change(const struct invocation *call, const char *path, const char *verb)
{
    struct client_request request = { .path = path,
                                      .body = client_options_body(call, OPTIONS("reason")) };

    if (text_is(verb, "delete")) {
        request.method = "DELETE";
        return client_print(call, request, print_deletion);
    }
    request.path = arena_printf(call->arena, "%s/%s", path, verb);
    return client_print(call, request, text_is(verb, "run") ? print_run : print_schedule);
}

static const struct command_option options[] = {
    { "cron", "EXPRESSION", "set: five fields in quotes, or a word such as @daily" },
    { "timezone", "ZONE", "set: the zone of the expression, such as Asia/Shanghai" },
    { "every", "DURATION", "set: an interval, in place of --cron" },
    { "queue", "NAME", "set: the queue that gets the runs" },
    { "payload", "JSON", "set: the payload of each run" },
    { "overlap", "RULE", "set: skip or allow; default skip" },
    { "missed", "RULE", "set: once, skip or all; default once" },
    { "reason", "TEXT", "run, pause, resume, delete: the reason, saved in the action log" },
    { "limit", "N", "list: how many to show" },
    { 0 },
};

/* The help of each option starts with the verbs that take it. */
static const char *find_misplaced_option(const struct invocation *call, const char *verb)
{
    for (const struct command_option *option = options; option->name != NULL; option++) {
        const char *mention = strstr(option->help, verb);

        if (command_option(call, option->name) != NULL &&
            (mention == NULL || mention > strchr(option->help, ':')))
            return option->name;
    }
    return NULL;
}

static enum exit_status run(struct invocation *call)
{
    const char *verb = text_or(list_first(call->operands), "list");
    const char *misplaced = find_misplaced_option(call, verb);
    bool lists = text_is(verb, "list") && call->operands.count < 2;

    if (!lists &&
        (call->operands.count != 2 || !text_matches_any("show set run pause resume delete", verb)))
        return command_misused(
            call, "give show, set, run, pause, resume or delete, and a schedule's name");
    if (misplaced != NULL)
        return command_misused(call, "--%s does not go with %s", misplaced, verb);
    if (lists)
        return browse_list(call, &collection, "/v1/schedules");

    const char *name = outbound_escape(call->arena, list_at(&call->operands, 1));
    const char *path = arena_printf(call->arena, "/v1/schedules/%s", name);

    if (text_is(verb, "show"))
        return client_print(call, (struct client_request){ .path = path }, print_schedule);
    return text_is(verb, "set") ? set(call, path) : change(call, path, verb);
}

const struct command schedule_command = {
    .name = "schedule",
    .summary = "List or show schedules, or set, run, pause, resume or delete one",
    .operands = "[list | (show | set | run | pause | resume | delete) NAME]",
    .max_operands = 2,
    .example =
        "  bida schedule set report --cron \"30 2 * * *\" --timezone Asia/Shanghai --queue reports",
    .options = options,
    .is_client = true,
    .run = run,
};
