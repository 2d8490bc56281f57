#include <stdio.h>

#include "base/json/scan.h"
#include "cli/common/client.h"

static struct slice request_body(const struct invocation *call)
{
    return client_options_body(call, OPTIONS("reason", "idempotency-checked", "channel", "class",
                                             "error", "name", "since", "delay", "dry-run"));
}

/* Jobs and messages share one range of ids, so the user need not say which kind an id names. */
static enum exit_status retry_one(const struct invocation *call, const char *id)
{
    static const char *const nouns[] = { "job", "message" };
    struct arena *arena = call->arena;
    struct slice reply;
    struct err err;

    for (size_t i = 0; i < COUNT_OF(nouns); i++) {
        const char *path =
            arena_printf(arena, "/v1/%ss/%s/retry", nouns[i], outbound_escape(arena, id));
        enum rc rc = client_call(call, path, request_body(call), &reply, &err);

        if (rc == RC_NOT_FOUND)
            continue;
        if (rc != RC_OK)
            return command_failed("%s", err.detail);
        if (!client_printed_json(call, reply))
            printf("%s %s: %s\n", nouns[i], id, json_find_text(arena, reply, "/state"));
        return EXIT_DONE;
    }
    return command_failed("there is no job or message %s", id);
}

static enum exit_status retry_each(const struct invocation *call)
{
    enum exit_status status = EXIT_DONE;

    if (command_option(call, "class") != NULL || command_option(call, "since") != NULL ||
        command_option(call, "error") != NULL || command_option(call, "dry-run") != NULL)
        return command_misused(
            call, "--class, --error, --since and --dry-run need --queue or --messages");

    LIST_EACH (const char, id, &call->operands) {
        if (retry_one(call, id) != EXIT_DONE)
            status = EXIT_FAILED;
    }
    return status;
}

static void print_counts(const struct invocation *call, struct slice reply)
{
    int64_t in_batches = json_find_int(call->arena, reply, "/in_batches");
    int64_t held_back = json_find_int(call->arena, reply, "/held_back");
    int64_t in_doubt = json_find_int(call->arena, reply, "/may_have_arrived");

    printf("%s %s\n", command_option(call, "dry-run") != NULL ? "would retry" : "retried",
           json_find_text(call->arena, reply, "/count"));
    if (in_batches > 0)
        printf("left %" PRId64 " in batches; for those, use: bida batch retry\n", in_batches);
    if (held_back > 0)
        printf("left %" PRId64 " whose ttl has passed, or that are capped or suppressed\n",
               held_back);
    if (in_doubt > 0)
        printf("left %" PRId64 " that may have arrived; retry those by their ids\n", in_doubt);
}

static enum exit_status run(struct invocation *call)
{
    const char *queue = command_option(call, "queue");
    bool of_messages = command_option(call, "messages") != NULL;
    int targets = (call->operands.count > 0) + (queue != NULL) + of_messages;

    if (targets != 1)
        return command_misused(call, "give ids, or --queue, or --messages");
    if (!of_messages && command_option(call, "channel") != NULL)
        return command_misused(call, "--channel needs --messages");
    if (queue == NULL && command_option(call, "name") != NULL)
        return command_misused(call, "--name needs --queue");
    if (call->operands.count == 0 && command_option(call, "idempotency-checked") != NULL)
        return command_misused(call, "--idempotency-checked works only with ids");
    if (call->operands.count > 0)
        return retry_each(call);

    struct client_request request = { .path = "/v1/messages/retry", .body = request_body(call) };

    if (queue != NULL)
        request.path =
            arena_printf(call->arena, "/v1/queues/%s/retry", outbound_escape(call->arena, queue));
    return client_print(call, request, print_counts);
}

static const struct command_option options[] = {
    { "reason", "TEXT", "the reason, saved in the action log with your token's name" },
    { "idempotency-checked", NULL,
      "for an item of a batch: confirm that running it again is safe" },
    { "queue", "NAME", "retry this queue's dead letters" },
    { "messages", NULL, "retry the failed messages" },
    { "channel", "CHANNEL", "only the messages on this channel" },
    { "name", "NAME", "only the jobs with this name, such as a PHP class" },
    { "class", "CLASS", "only those with this error class" },
    { "error", "TEXT", "only those that failed with an error like this one" },
    { "delay", "DURATION",
      "for ids: run them after this delay; 0 runs them now, even if scheduled for later" },
    { "since", "TIME", "only those that failed since this time, or within a duration such as 2h" },
    { "dry-run", NULL, "count them, and change nothing" },
    { 0 },
};

const struct command retry_command = {
    .name = "retry",
    .summary = "Retry failed jobs or messages, by id or in bulk",
    .operands = "[ID...]",
    .max_operands = SIZE_MAX,
    .example = "  bida retry --queue orders --since 2h --reason \"the ERP is back\"",
    .options = options,
    .is_client = true,
    .run = run,
};
