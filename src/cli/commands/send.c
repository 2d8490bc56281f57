#include <stdio.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/commands/send_list.h"
#include "cli/common/client.h"
#include "messages/templates/params.h"

#define DEFAULT_WAIT "5"

/* Reads NAME=VALUE arguments into a list of text_pair. */
static enum exit_status read_params(const struct invocation *call, const char *const *arguments,
                                    struct list *params)
{
    *params = list_in(call->arena);
    for (; *arguments != NULL; arguments++) {
        const char *equals = strchr(*arguments, '=');
        struct text_pair *param = arena_alloc(call->arena, sizeof *param);

        if (equals == NULL || !text_is_utf8(slice_of(*arguments)))
            return command_misused(call,
                                   "give each of the template's fields as NAME=VALUE, in UTF-8");
        param->name = arena_text(call->arena, slice_between(*arguments, equals));
        param->value = equals + 1;
        if (params_find(params, slice_of(param->name)) != NULL)
            return command_misused(call, "\"%s\" is given twice", param->name);
        list_append(params, param);
    }
    return EXIT_DONE;
}

static struct slice request_body(const struct invocation *call, const char *to, const char *text,
                                 const struct list *params)
{
    static const char *const passed_on[] = {
        "channel",   "subject", "template", "topic",      "kind", "key",
        "reference", "ttl",     "delay",    "on-unknown", "wait", NULL,
    };
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "to", to);
    if (text != NULL)
        json_put_text(&body, "text", text);
    if (params->count > 0)
        params_put(&body, "params", params);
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

    bool is_queued = text_is(state, "queued");
    bool is_sent = text_is(state, "sent") || text_is(state, "delivered");

    if (!client_printed_json(call, message)) {
        printf("message %s: %s\n", id, state);
        if (error != NULL)
            printf("last error: %s\n", text_printable(arena, error, SIZE_MAX));
        if (is_queued)
            printf("the message is still queued; to check it: bida messages %s\n", id);
    }
    return is_queued || is_sent ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status send_one(const struct invocation *call)
{
    const char *const *operands = list_slots(&call->operands);
    const char *to = command_option(call, "to");
    const char *text = command_option(call, "text");
    bool has_template = command_option(call, "template") != NULL;
    struct list params;
    struct slice message;
    struct err err;

    if (to == NULL && *operands != NULL)
        to = *operands++;
    if (text == NULL && *operands != NULL && !has_template)
        text = *operands++;
    if (to == NULL || (!has_template && (text == NULL || *operands != NULL)))
        return command_misused(call, "give one recipient, and one text in quotes or a --template");
    if (text != NULL && !text_is_utf8(slice_of(text)))
        return command_misused(call, "the text is not UTF-8; check the terminal's encoding");
    if (read_params(call, operands, &params) != EXIT_DONE)
        return EXIT_MISUSED;

    if (client_call(call, "/v1/messages", request_body(call, to, text, &params), &message, &err) !=
        RC_OK)
        return command_failed("%s", err.detail);
    return report(call, message);
}

static enum exit_status send_to_list(const struct invocation *call)
{
    struct list constants;

    if (command_option(call, "template") == NULL || command_option(call, "text") != NULL ||
        command_option(call, "to") != NULL)
        return command_misused(call, "--csv takes a --template, and no recipient or text");
    if (read_params(call, list_slots(&call->operands), &constants) != EXIT_DONE)
        return EXIT_MISUSED;
    return send_list(call, constants);
}

static enum exit_status run(struct invocation *call)
{
    if (command_option(call, "csv") != NULL)
        return send_to_list(call);
    if (command_option(call, "column") != NULL || command_option(call, "encoding") != NULL ||
        command_option(call, "sheet") != NULL || command_option(call, "dry-run") != NULL)
        return command_misused(call, "--column, --sheet, --encoding and --dry-run need --csv");
    return send_one(call);
}

static const struct command_option options[] = {
    { "to", "RECIPIENT", "the recipient, instead of the first argument" },
    { "text", "TEXT", "the message's text, instead of the second argument" },
    { "template", "NAME", "the template to render; NAME=VALUE arguments fill its fields" },
    { "channel", "CHANNEL", "sms (the default), email, wechat, webhook or inbox" },
    { "subject", "TEXT", "required for an e-mail" },
    { "topic", "TEXT", "replaces the recipient's unsent message with this topic" },
    { "kind", "KIND", "code, notice (the default) or promotion (the default with --csv)" },
    { "key", "KEY", "an idempotency key: the same key never sends a second message" },
    { "reference", "TEXT", "your own reference, such as an order number" },
    { "ttl", "DURATION", "give up if it is not sent within this time" },
    { "delay", "DURATION", "send it after this delay" },
    { "on-unknown", "WHAT", "retry or hold, if the gateway never answers" },
    { "wait", "DURATION", "how long to wait for the outcome; default 5s, or 0 with --csv" },
    { "csv", "FILE", "send to each row of this .xlsx or CSV file; its columns fill the template" },
    { "column", "HEADER", "with --csv: the column of the recipients, if that is unclear" },
    { "sheet", "NAME", "with --csv: the sheet of a workbook, if several have recipients" },
    { "encoding", "NAME", "with --csv: the file's encoding, such as gbk; default UTF-8" },
    { "dry-run", NULL, "with --csv: check the list and show its first messages" },
    { 0 },
};

const struct command send_command = {
    .name = "send",
    .summary = "Send an SMS, an e-mail or another message",
    .operands = "RECIPIENT TEXT | (RECIPIENT | --csv FILE) [NAME=VALUE...]",
    .max_operands = SIZE_MAX,
    .example = "  bida send 13800138000 \"Your order has shipped\" --key order-1042-shipped\n"
               "  bida send 13800138000 --kind code --template login code=482913\n"
               "  bida send --csv customers.csv --template spring-sale --dry-run",
    .options = options,
    .is_client = true,
    .run = run,
};
