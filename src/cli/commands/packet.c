/* `bida packet` creates, claims, closes and shows red packets. */
#include "base/json/write.h"
#include "cli/commands/browse.h"
#include "cli/common/client.h"

static const struct column packet_columns[] = {
    { "ID", "/id", CELL_TEXT },
    { "STATE", "/state", CELL_TEXT },
    { "SENDER", "/sender", CELL_TEXT },
    { "AMOUNT", "/amount", CELL_TEXT },
    { "SHARES", "/count", CELL_TEXT },
    { "CLAIMED", "/claimed_count", CELL_TEXT },
    { "EXPIRES", "/expires_at", CELL_TEXT },
    { 0 },
};

static const struct column packet_lines[] = {
    { "id", "/id", CELL_TEXT },
    { "state", "/state", CELL_TEXT },
    { "sender", "/sender", CELL_TEXT },
    { "amount", "/amount", CELL_TEXT },
    { "shares", "/count", CELL_TEXT },
    { "split", "/split", CELL_TEXT },
    { "claims", "/claimed_count", CELL_TEXT },
    { "claimed", "/claimed_amount", CELL_TEXT },
    { "remaining", "/remaining_amount", CELL_TEXT },
    { "refunded", "/refunded_amount", CELL_TEXT },
    { "luckiest", "/luckiest/user", CELL_TEXT },
    { "payouts", "/payout_queue", CELL_TEXT },
    { "opens", "/opens_at", CELL_TEXT },
    { "expires", "/expires_at", CELL_TEXT },
    { 0 },
};

static const struct column claim_columns[] = {
    { "SEQ", "/seq", CELL_TEXT },
    { "USER", "/user", CELL_TEXT },
    { "AMOUNT", "/amount", CELL_TEXT },
    { "AT", "/claimed_at", CELL_TEXT },
    { "PAYOUT JOB", "/payout_job", CELL_TEXT },
    { 0 },
};

static const struct column claim_lines[] = {
    { "user", "/user", CELL_TEXT },     { "seq", "/seq", CELL_TEXT },
    { "amount", "/amount", CELL_TEXT }, { "encrypted", "/amount_encrypted", CELL_TEXT },
    { "at", "/claimed_at", CELL_TEXT }, { 0 },
};

#define TERMS "sender", "amount", "count", "split", "opens-at", "expires-in", "payout-queue"
#define CLAIMER "user", "ip", "device"

static const char *path_of(const struct invocation *call, const char *rest)
{
    const char *id = outbound_escape(call->arena, list_at(&call->operands, 1));

    return arena_printf(call->arena, "/v1/packets/%s%s", id, rest);
}

static void print_packet(const struct invocation *call, struct slice packet)
{
    table_print_record(call->arena, packet, packet_lines);
    browse_print_part(call->arena, packet, "/claims", claim_columns);
}

static void print_claim(const struct invocation *call, struct slice claim)
{
    table_print_record(call->arena, claim, claim_lines);
}

/* The options that were given become the body. */
static struct client_request make_request(const struct invocation *call, const char *method,
                                          const char *rest)
{
    struct slice body = client_options_body(call, OPTIONS(TERMS, CLAIMER, "reason"));

    return (struct client_request){ .method = method, .path = path_of(call, rest), .body = body };
}

static enum exit_status create(const struct invocation *call)
{
    for (const char *const *name = OPTIONS("sender", "amount", "count"); *name != NULL; name++) {
        if (command_option(call, *name) == NULL)
            return command_misused(call, "create needs --%s", *name);
    }
    return client_print(call, make_request(call, "PUT", ""), print_packet);
}

static enum exit_status show(const struct invocation *call)
{
    return client_print(call, (struct client_request){ .path = path_of(call, "") }, print_packet);
}

static enum exit_status close_now(const struct invocation *call)
{
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    client_put_options(call, &body, OPTIONS("reason"));
    json_put_bool(&body, "refund", command_option(call, "no-refund") == NULL);
    json_end_object(&body);

    struct client_request request = { .path = path_of(call, "/close"), .body = buf_slice(&body) };

    return client_print(call, request, print_packet);
}

static enum exit_status resume(const struct invocation *call)
{
    return client_print(call, make_request(call, "POST", "/resume"), print_packet);
}

static enum exit_status claim(const struct invocation *call)
{
    if (command_option(call, "user") == NULL)
        return command_misused(call, "claim needs --user");
    return client_print(call, make_request(call, "POST", "/claims"), print_claim);
}

static enum exit_status list_claims(const struct invocation *call)
{
    static const struct collection claims = { .name = "claims", .columns = claim_columns };

    return browse_list(call, &claims, path_of(call, "/claims"));
}

static enum exit_status list(const struct invocation *call)
{
    static const struct collection packets = { .name = "packets", .columns = packet_columns };

    return browse_list(call, &packets, "/v1/packets");
}

static const struct subcommand subcommands[] = {
    { "create", 1, NULL, OPTIONS(TERMS), create },
    { "claim", 1, NULL, OPTIONS(CLAIMER), claim },
    { "show", 1, NULL, OPTIONS(NULL), show },
    { "claims", 1, NULL, OPTIONS("user", "limit"), list_claims },
    { "close", 1, NULL, OPTIONS("reason", "no-refund"), close_now },
    { "resume", 1, NULL, OPTIONS("reason"), resume },
    { "list", 0, NULL, OPTIONS("limit"), list },
    { 0 },
};

static const struct command_option options[] = {
    { "sender", "USER", "create: who gets the refund" },
    { "amount", "N", "create: the total amount, in the smallest unit, such as fen" },
    { "count", "N", "create: how many shares" },
    { "split", "NAME", "create: double_average (the default), line_segment, random or equal" },
    { "opens-at", "TIME", "create: when claims start; default now" },
    { "expires-in", "DURATION", "create: how long it is open; default 24h" },
    { "payout-queue", "QUEUE",
      "create: the queue that gets a job for each claim and for the refund" },
    { "user", "USER", "claim, claims: the user's id" },
    { "ip", "ADDRESS", "claim: the user's IP address" },
    { "device", "ID", "claim: the user's device id" },
    { "reason", "TEXT", "close, resume: the reason" },
    { "no-refund", NULL, "close: for a frozen packet whose refund you settle yourself" },
    { "limit", "N", "claims, list: how many to show; default 50" },
    { 0 },
};

const struct command packet_command = {
    .name = "packet",
    .summary = "Create, claim, show, close or resume a red packet",
    .operands = "create ID | claim ID | show ID | claims ID | close ID | resume ID | list",
    .max_operands = 2,
    .example = "  bida packet create lucky-1 --sender shop --amount 10000 --count 10\n"
               "  bida packet claim lucky-1 --user 42\n"
               "  bida packet show lucky-1",
    .options = options,
    .is_client = true,
    .subcommands = subcommands,
};
