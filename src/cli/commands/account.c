/* `bida account` manages accounts. It asks for a password, which as an option would show in `ps`.
 */
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"

static const struct column columns[] = {
    { "NAME", "/name", CELL_TEXT },
    { "ROLE", "/role", CELL_TEXT },
    { "DISABLED", "/disabled", CELL_TEXT },
    { "LAST SIGN-IN", "/signed_in_at", CELL_TEXT },
    { 0 },
};

static const char *read_line(struct arena *arena)
{
    char *line = NULL;
    size_t capacity = 0;
    const char *whole = getline(&line, &capacity, stdin) < 0 ? "" : line;
    const char *copy = arena_text(arena, (struct slice){ whole, strcspn(whole, "\r\n") });

    free(line);
    return copy;
}

/* Returns NULL if the two that were typed differ. A script gives one line on standard input. */
static const char *ask_for_password(struct arena *arena)
{
    struct termios usual;

    if (tcgetattr(STDIN_FILENO, &usual) != 0)
        return read_line(arena);

    struct termios silent = usual;

    silent.c_lflag = (silent.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &silent);
    fputs("Password: ", stderr);

    const char *password = read_line(arena);

    fputs("The same again: ", stderr);

    bool is_same = text_is(read_line(arena), password);

    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return is_same ? password : NULL;
}

static const char *path_of(const struct invocation *call)
{
    return arena_printf(call->arena, "/v1/accounts/%s",
                        outbound_escape(call->arena, list_at(&call->operands, 1)));
}

static void print_outcome(const struct invocation *call, struct slice account)
{
    bool is_deleted = text_is(list_first(call->operands), "delete");

    printf("account %s: %s\n", json_find_text(call->arena, account, "/name"),
           is_deleted ? "deleted" : "saved");
}

static enum exit_status put(const struct invocation *call, const char *password,
                            const char *disabled)
{
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    client_put_options(call, &body, OPTIONS("role"));
    json_put_text(&body, "password", password);
    json_put_raw(&body, "disabled", slice_of(disabled));
    json_end_object(&body);
    return client_print(
        call,
        (struct client_request){ .method = "PUT", .path = path_of(call), .body = buf_slice(&body) },
        print_outcome);
}

static enum exit_status put_password(const struct invocation *call)
{
    const char *password = ask_for_password(call->arena);

    if (password == NULL)
        return command_failed("the two passwords differ");
    if (*password == '\0' || !text_is_utf8(slice_of(password)))
        return command_failed("the password is empty, or is not UTF-8");
    return put(call, password, NULL);
}

static enum exit_status add(const struct invocation *call)
{
    struct slice reply;
    struct err err;

    if (command_option(call, "role") == NULL)
        return command_misused(call, "give a --role, such as admin, support or marketing");

    enum rc rc = client_call(call, path_of(call), NO_SLICE, &reply, &err);

    if (rc == RC_OK)
        return command_failed(
            "that account exists; to give it a new password: bida account password");
    return rc == RC_NOT_FOUND ? put_password(call) : command_failed("%s", err.detail);
}

static enum exit_status edit(const struct invocation *call)
{
    const char *verb = list_first(call->operands);
    struct slice reply;
    struct err err;

    if (client_call(call, path_of(call), NO_SLICE, &reply, &err) != RC_OK)
        return command_failed("%s", err.detail);
    if (text_is(verb, "password"))
        return put_password(call);
    return put(call, NULL, text_is(verb, "disable") ? "true" : "false");
}

static enum exit_status delete_account(const struct invocation *call)
{
    return client_print(call, (struct client_request){ .method = "DELETE", .path = path_of(call) },
                        print_outcome);
}

static enum exit_status list(const struct invocation *call)
{
    static const struct collection collection = { .name = "accounts", .columns = columns };

    return browse_list(call, &collection, "/v1/accounts");
}

static const struct subcommand subcommands[] = {
    { "list", 0, NULL, OPTIONS("limit"), list },
    { "add", 1, NULL, OPTIONS("role"), add },
    { "password", 1, NULL, OPTIONS(NULL), edit },
    { "disable", 1, NULL, OPTIONS(NULL), edit },
    { "enable", 1, NULL, OPTIONS(NULL), edit },
    { "delete", 1, NULL, OPTIONS(NULL), delete_account },
    { 0 },
};

static const struct command_option options[] = {
    { "role", "ROLE", "with add: support, marketing, viewer, app, admin or operator" },
    { "limit", "N", "with list: how many to show" },
    { 0 },
};

const struct command account_command = {
    .name = "account",
    .summary = "List or manage the accounts with which people sign in to the console",
    .operands = "list | (add | password | disable | enable | delete) NAME",
    .max_operands = 2,
    .example = "  bida account add li --role admin",
    .options = options,
    .is_client = true,
    .subcommands = subcommands,
};
