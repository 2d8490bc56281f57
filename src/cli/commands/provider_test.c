#include "cli/commands/provider_test.h"

#include "base/clock.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/error_class.h"
#include "base/text/text.h"
#include "cli/common/client.h"

#define TTL_SECONDS 30
#define POLL_MS 100

static const char *const advice[CLASS_COUNT] = {
    [CLASS_TRANSIENT] = "The provider has failed or cannot be reached, or bida does not know this "
                        "refusal. Check its url, and look the code up in the vendor's manual.",
    [CLASS_UNKNOWN] = "There was no answer that bida can read, so the message may have arrived.",
    [CLASS_RATE_LIMITED] = "The vendor limits this recipient or your account. Try again later.",
    [CLASS_BALANCE] = "The account is out of credit. Top it up, and resume the provider.",
    [CLASS_AUTH] = "The vendor refuses the account or its SMS signature. Correct the provider's "
                   "settings, reload them, and resume the provider.",
    [CLASS_INVALID_RECIPIENT] = "The vendor refuses this recipient, who is now suppressed.",
    [CLASS_CONTENT] = "The vendor refuses the content. Check the template's id and its parameters.",
    [CLASS_PERMANENT] = "The vendor refuses the request. Look the code up in its manual.",
};

static struct slice body_of(const struct invocation *call, const char *name, const char *channel,
                            struct slice params)
{
    bool is_mail = text_is(channel, "email");
    struct buf body = buf_in(call->arena);

    json_begin_object(&body, NULL);
    client_put_options(call, &body, OPTIONS("to", "template"));
    json_put_text(&body, "provider", name);
    json_put_text(&body, "channel", channel);
    json_put_raw(&body, "params", params);
    if (command_option(call, "template") == NULL) {
        json_put_text(&body, "subject", is_mail ? "A test from bida" : NULL);
        json_put_text(&body, "text", "This is a test from bida.");
    }
    json_put_int(&body, "ttl", TTL_SECONDS);
    json_put_text(&body, "on_unknown", "hold");
    json_put_raw(&body, "retry", slice_of("{\"max_attempts\":1}"));
    json_end_object(&body);
    return buf_slice(&body);
}

/* Finds the provider's channel. A provider that is not up would keep the message waiting. */
static enum rc check_up(const struct invocation *call, const char *name, const char **channel,
                        struct err *err)
{
    struct slice reply;

    if (client_call(call, "/v1/providers", NO_SLICE, &reply, err) != RC_OK)
        return err->rc;

    struct json_walk walk = json_walk(json_find(call->arena, reply, "/items"));

    while (json_next(&walk)) {
        const char *state = json_find_text(call->arena, walk.value, "/state");

        if (!text_is(json_find_text(call->arena, walk.value, "/name"), name))
            continue;
        if (!text_is(state, "up"))
            return err_set(err, RC_CONFLICT,
                           "the provider is %s; first run: bida providers resume %s", state, name);
        *channel = json_find_text(call->arena, walk.value, "/channels/0");
    }
    return RC_OK;
}

static bool has_state(struct arena *arena, struct slice message, const char *states)
{
    return text_matches_any(states, json_find_text(arena, message, "/state"));
}

/* Waits for the first outcome. A message that would be tried again is cancelled. */
static enum rc await_outcome(const struct invocation *call, struct slice *message, struct err *err)
{
    struct arena *arena = call->arena;
    const char *path =
        arena_printf(arena, "/v1/messages/%s", json_find_text(arena, *message, "/id"));
    struct slice unused;

    while (has_state(arena, *message, "queued") &&
           json_find_text(arena, *message, "/class") == NULL) {
        clock_sleep_ms(POLL_MS);
        if (client_call(call, path, NO_SLICE, message, err) != RC_OK)
            return err->rc;
    }

    /* It is too late if a second attempt has begun. The ttl then ends the message. */
    if (has_state(arena, *message, "queued held") &&
        client_call(call, arena_printf(arena, "%s/cancel", path), slice_of("{}"), &unused, err) !=
            RC_OK)
        err_clear(err);
    return RC_OK;
}

static void explain_failure(struct arena *arena, struct slice message)
{
    const char *class = json_find_text(arena, message, "/class");
    const char *error = json_find_text(arena, message, "/error");

    if (class == NULL) {
        puts("It was not sent in time. Check for a paused server, a budget or a backlog.");
        return;
    }
    printf("It failed as %s: %s\n", class, text_printable(arena, text_or(error, ""), KIB));
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        if (text_is(error_class_names[i], class) && advice[i] != NULL)
            puts(advice[i]);
    }
}

enum exit_status provider_test_run(const struct invocation *call, const char *name)
{
    const char *typed_params = command_option(call, "params");
    struct slice params = json_or_absent(slice_of(text_or(typed_params, "null")));
    const char *channel = NULL;
    struct slice message;
    struct err err = { .rc = RC_OK };

    if (command_option(call, "to") == NULL)
        return command_misused(call, "give your own phone number with --to");
    if (params.data == NULL)
        return command_misused(call, "--params must be JSON");
    if (check_up(call, name, &channel, &err) != RC_OK ||
        client_call(call, "/v1/messages", body_of(call, name, channel, params), &message, &err) !=
            RC_OK ||
        await_outcome(call, &message, &err) != RC_OK)
        return command_failed("%s", err.detail);

    bool is_accepted = has_state(call->arena, message, "sent delivered undelivered");

    if (client_printed_json(call, message))
        return is_accepted ? EXIT_DONE : EXIT_FAILED;
    if (!is_accepted) {
        explain_failure(call->arena, message);
        return EXIT_FAILED;
    }
    printf("The provider has accepted it. To see its receipt, run: bida messages %s\n",
           json_find_text(call->arena, message, "/id"));
    return EXIT_DONE;
}
