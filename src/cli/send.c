#include <stdio.h>

#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/text.h"
#include "cli/client.h"

#define DEFAULT_WAIT "5"

static struct slice request_body(const struct invocation *call, const char *to, const char *text)
{
    static const char *const passed_on[] = {
        "kind", "key", "reference", "ttl", "delay", "on-unknown", "wait", NULL,
    };
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "to", to);
    json_put_text(&body, "text", text);
    client_put_options(call, &body, passed_on);
    if (command_option(call, "wait") == NULL && command_option(call, "delay") == NULL)
        json_put_text(&body, "wait", DEFAULT_WAIT);
    json_end_object(&body);
    return buf_slice(&body);
}

static enum exit_status report(const struct invocation *call, struct slice message)
{
    struct arena *arena = call->arena;
    const char *id = json_find_text(arena, message, "/id");
    const char *state = json_find_text(arena, message, "/state");
    const char *error = json_find_text(arena, message, "/error");

    if (id == NULL || state == NULL)
        return command_failed("the reply is not a message");

    bool is_queued = strcmp(state, "queued") == 0;
    bool is_sent = strcmp(state, "sent") == 0 || strcmp(state, "delivered") == 0;

    if (!client_printed_json(call, message)) {
        printf("message %s: %s\n", id, state);
        if (error != NULL)
            printf("last error: %s\n", text_printable(arena, error, SIZE_MAX));
        if (is_queued)
            printf("bida goes on with it; to look again: bida messages %s\n", id);
    }
    return is_queued || is_sent ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status run(struct invocation *call)
{
    const char *const *operands = list_slots(&call->operands);
    const char *to = command_option(call, "to");
    const char *text = command_option(call, "text");
    struct slice message;
    struct err err;

    if (to == NULL && *operands != NULL)
        to = *operands++;
    if (text == NULL && *operands != NULL)
        text = *operands++;
    if (to == NULL || text == NULL || *operands != NULL)
        return command_misused(call, "give one phone number and one text");
    if (strcmp(text, text_excerpt(call->arena, slice_of(text), SIZE_MAX)) != 0)
        return command_misused(call, "the text is not UTF-8; check the terminal's encoding");

    if (client_call(call, "/v1/messages", request_body(call, to, text), &message, &err) != RC_OK)
        return command_failed("%s", err.detail);
    return report(call, message);
}

static const struct command_option options[] = {
    { "to", "PHONE", "the same as the first argument" },
    { "text", "TEXT", "the same as the second argument" },
    { "kind", "KIND", "code, notice (the default) or promotion" },
    { "key", "KEY", "running it again with this key sends nothing more" },
    { "reference", "TEXT", "your own name for it, such as an order number" },
    { "ttl", "DURATION", "give up if it is not sent within this time" },
    { "delay", "DURATION", "send it this much later" },
    { "on-unknown", "WHAT", "retry or hold, if the gateway never answers" },
    { "wait", "DURATION", "how long to wait for the outcome; default 5s" },
    { 0 },
};

const struct command send_command = {
    .name = "send",
    .summary = "Send a text message",
    .operands = "PHONE TEXT",
    .max_operands = 2,
    .example = "  bida send 13800138000 \"Your order has shipped\" --key order-1042-shipped",
    .options = options,
    .is_client = true,
    .run = run,
};
