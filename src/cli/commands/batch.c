/* `bida batch` shows, watches, retries, cancels and seals batches. */
#include <stdio.h>

#include "base/clock.h"
#include "base/json/scan.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"

#define BODY_OPTIONS \
    OPTIONS("reason", "idempotency-checked", "class", "error", "only-skipped", "delay", "dry-run")

static const struct column batch_columns[] = {
    { "ID", "/id", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "TOTAL", "/counts/total", CELL_TEXT },
    { "PENDING", "/counts/pending", CELL_TEXT },
    { "SUCCEEDED", "/counts/succeeded", CELL_TEXT },
    { "FAILED", "/counts/failed", CELL_TEXT },
    { "SKIPPED", "/counts/skipped", CELL_TEXT },
    { "CREATED", "/created_at", CELL_TEXT },
    { "NAME", "/name", CELL_TEXT },
    { 0 },
};

static const struct column batch_lines[] = {
    { "id", "/id", CELL_TEXT },
    { "name", "/name", CELL_TEXT },
    { "state", "/state", CELL_TEXT },
    { "stopped by", "/cancelled_by", CELL_TEXT },
    { "round", "/round", CELL_TEXT },
    { "queue", "/queue", CELL_TEXT },
    { "key", "/key", CELL_TEXT },
    { "total", "/counts/total", CELL_TEXT },
    { "pending", "/counts/pending", CELL_TEXT },
    { "  held", "/held", CELL_TEXT },
    { "  unknown", "/unknown", CELL_TEXT },
    { "succeeded", "/counts/succeeded", CELL_TEXT },
    { "failed", "/counts/failed", CELL_TEXT },
    { "skipped", "/counts/skipped", CELL_TEXT },
    { "  opted out", "/suppressed", CELL_TEXT },
    { "created", "/created_at", CELL_TEXT },
    { "finished", "/finished_at", CELL_TEXT },
    { 0 },
};

static const struct column action_columns[] = {
    { "ACTION", "/action", CELL_TEXT },
    { "AT", "/at", CELL_TEXT },
    { "BY", "/by", CELL_TEXT },
    { "CLASS", "/class", CELL_TEXT },
    { "ITEMS", "/count", CELL_TEXT },
    { "REASON", "/reason", CELL_WHOLE },
    { 0 },
};

static const struct column cause_columns[] = {
    { "COUNT", "/count", CELL_TEXT },
    { "CLASS", "/class", CELL_TEXT },
    { "EXAMPLE", "/example", CELL_TEXT },
    { "ERROR", "/error", CELL_WHOLE },
    { 0 },
};

static const struct collection batches = { "batches", batch_columns, batch_lines, action_columns,
                                           0 };

static const char *id_of(const struct invocation *call)
{
    return list_at(&call->operands, 1);
}

static const char *path_of(const struct invocation *call, const char *rest)
{
    return arena_printf(call->arena, "/v1/batches/%s%s", outbound_escape(call->arena, id_of(call)),
                        rest);
}

static enum exit_status list(const struct invocation *call)
{
    return browse_list(call, &batches, "/v1/batches");
}

static enum exit_status show(const struct invocation *call)
{
    return browse_show(call, &batches, id_of(call));
}

static enum exit_status items(const struct invocation *call)
{
    struct slice batch;
    struct err err;

    if (client_call(call, path_of(call, ""), NO_SLICE, &batch, &err) != RC_OK)
        return command_failed("%s", err.detail);

    bool has_jobs = json_find_text(call->arena, batch, "/queue") != NULL;

    return browse_list(call, has_jobs ? &job_collection : &message_collection,
                       path_of(call, "/items"));
}

static void print_failures(const struct invocation *call, struct slice reply)
{
    if (json_find(call->arena, reply, "/items/0").data == NULL)
        puts("the batch has no failed item");
    else
        table_print(call->arena, json_find(call->arena, reply, "/items"), cause_columns);
}

static enum exit_status failures(const struct invocation *call)
{
    struct client_request request = { .path = path_of(call, "/failures") };

    return client_print(call, request, print_failures);
}

static enum exit_status watch(const struct invocation *call)
{
    struct slice batch;
    struct err err;

    if (batch_watch(call, id_of(call), UNLIMITED, &batch, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (!client_printed_json(call, batch))
        batch_print_summary(call, batch);
    return batch_needs_attention(call->arena, batch) ? EXIT_FAILED : EXIT_DONE;
}

/* The action has the name of its route, and its options are the fields of the body. */
static enum exit_status post(const struct invocation *call, reply_printer *print)
{
    const char *action = list_first(call->operands);
    struct client_request request = {
        .path = path_of(call, arena_printf(call->arena, "/%s", action)),
        .body = client_options_body(call, BODY_OPTIONS),
    };

    return client_print(call, request, print);
}

static void print_retry(const struct invocation *call, struct slice reply)
{
    int64_t count = json_find_int(call->arena, reply, "/count");
    int64_t round = json_find_int(call->arena, reply, "/round");
    int64_t in_doubt = json_find_int(call->arena, reply, "/may_have_arrived");

    if (command_option(call, "dry-run") != NULL)
        printf("would retry %" PRId64 "\n", count);
    else
        printf("retrying %" PRId64 " in round %" PRId64 "\n", count, round);
    if (in_doubt > 0)
        printf("%" PRId64 " may have arrived, so retry those by their ids\n", in_doubt);
}

static enum exit_status retry(const struct invocation *call)
{
    bool is_dry_run = command_option(call, "dry-run") != NULL;
    bool is_confirmed = command_option(call, "idempotency-checked") != NULL;

    if (!is_dry_run && (command_option(call, "reason") == NULL || !is_confirmed)) {
        return command_misused(call, "a retry needs --reason TEXT, and --idempotency-checked to "
                                     "confirm that running an item again does no harm");
    }
    return post(call, print_retry);
}

static enum exit_status seal_or_cancel(const struct invocation *call)
{
    return post(call, batch_print_summary);
}

static const struct subcommand subcommands[] = {
    { "list", 0, NULL, OPTIONS("state", "name", "limit"), list },
    { "show", 1, NULL, OPTIONS(NULL), show },
    { "items", 1, NULL, OPTIONS("state", "class", "limit"), items },
    { "failures", 1, NULL, OPTIONS(NULL), failures },
    { "watch", 1, NULL, OPTIONS(NULL), watch },
    { "retry", 1, NULL, BODY_OPTIONS, retry },
    { "cancel", 1, NULL, OPTIONS("reason"), seal_or_cancel },
    { "seal", 1, NULL, OPTIONS(NULL), seal_or_cancel },
    { 0 },
};

static const struct command_option options[] = {
    { "state", "STATE", "list, items: only those in this state" },
    { "name", "TEXT", "list: only those with this name" },
    { "limit", "N", "list, items: how many to show, newest first; default 50" },
    { "class", "CLASS", "items, retry: only those with this error class" },
    { "error", "TEXT", "retry: only those with this error, as \"bida batch failures\" prints it" },
    { "only-skipped", NULL, "retry: only those that were skipped" },
    { "delay", "DURATION",
      "retry: run them after this delay; 0 runs them now, even if scheduled for later" },
    { "reason", "TEXT",
      "retry, cancel: the reason, saved in the action log with your token's name" },
    { "idempotency-checked", NULL, "retry: confirm that running an item again is safe" },
    { "dry-run", NULL, "retry: count the items, and change nothing" },
    { 0 },
};

const struct command batch_command = {
    .name = "batch",
    .summary = "List, watch, retry or cancel batches",
    .operands = "list | (show | items | failures | watch | retry | cancel | seal) ID",
    .max_operands = 2,
    .example = "  bida batch failures $id\n"
               "  bida batch retry $id --class auth --reason \"new API key\" --idempotency-checked",
    .options = options,
    .is_client = true,
    .subcommands = subcommands,
};
