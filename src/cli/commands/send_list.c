#include "cli/commands/send_list.h"

#include <glib.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/common/client.h"
#include "cli/common/output.h"
#include "cli/common/sheet_file.h"
#include "messages/lists/columns.h"
#include "messages/records/message.h"

#define POLL_MS 100
#define EARLIER_BATCHES_SHOWN 10
#define LONGEST_EXCERPT 120

static const struct column preview_columns[] = {
    { "LINE", "/line", CELL_TEXT },
    { "TO", "/to", CELL_TEXT },
    { "TEXT", "/text", CELL_TEXT },
    { 0 },
};

struct run {
    const struct invocation *call;
    const char *path;
    struct slice campaign; /* as the server last showed it */
    struct buf titles;
    struct err err;
};

static const char *text_at(const struct run *run, const char *pointer)
{
    return json_find_text(run->call->arena, run->campaign, pointer);
}

static int64_t count_of(const struct run *run, const char *name)
{
    return json_find_int(run->call->arena, run->campaign,
                         arena_printf(run->call->arena, "/counts/%s", name));
}

static int64_t new_count(const struct run *run)
{
    return count_of(run, "recipients") + count_of(run, "suppressed");
}

/* A mistyped option is a misuse, and is found before the upload. The server checks the ranges. */
static enum rc check_options(const struct invocation *call, int64_t *wait_ms, struct err *err)
{
    struct slice json =
        client_options_body(call, OPTIONS("channel", "kind", "ttl", "delay", "wait", "on-unknown"));
    struct fields options;

    err_clear(err);
    fields_open(&options, call->arena, json, "", err);
    channel_read(&options, DEFAULT_CHANNEL);
    fields_choice(&options, "kind", message_kind_names, KIND_COUNT, 0);
    fields_choice(&options, "on_unknown", (const char *const[]){ "retry", "hold" }, 2, 0);
    fields_duration(&options, "ttl", 1, 100 * YEAR_MS, 0);
    fields_duration(&options, "delay", 0, 100 * YEAR_MS, 0);
    *wait_ms = fields_duration(&options, "wait", 0, 100 * YEAR_MS, 0);
    return fields_close(&options);
}

static enum rc create(struct run *run, const struct list *constants)
{
    const struct invocation *call = run->call;
    struct arena *arena = call->arena;
    const char *file = command_option(call, "csv");
    const char *name = text_printable(arena, text_or(strrchr(file, '/'), file), LONGEST_EXCERPT);
    struct buf body = buf_in(arena);
    struct slice uploaded;

    if (sheet_file_post(call, file,
                        arena_printf(arena, "/v1/files?name=%s", outbound_escape(arena, name)),
                        OPTIONS(NULL), &uploaded, &run->err) != RC_OK)
        return run->err.rc;

    json_begin_object(&body, NULL);
    json_put_text(&body, "name", command_option(call, "key"));
    json_put_raw(&body, "file", json_find(arena, uploaded, "/id"));
    params_put(&body, "params", constants);
    client_put_options(call, &body,
                       OPTIONS("template", "channel", "kind", "subject", "topic", "reference",
                               "ttl", "delay", "on-unknown", "column", "sheet", "encoding"));
    json_put_bool(&body, "rerun", true);
    json_put_int(&body, "wait", 1);
    json_end_object(&body);
    if (client_call(call, "/v1/campaigns", buf_slice(&body), &run->campaign, &run->err) != RC_OK)
        return run->err.rc;

    run->path = arena_printf(arena, "/v1/campaigns/%s", text_at(run, "/id"));
    return RC_OK;
}

/* Waits while the server is checking the list, or storing its messages. */
static enum rc await_server(struct run *run)
{
    struct arena *arena = run->call->arena;

    while (text_is(text_at(run, "/state"), "checking") ||
           (text_is(text_at(run, "/state"), "sending") &&
            text_is(text_at(run, "/progress/all_stored"), "false"))) {
        int64_t stored = json_find_int(arena, run->campaign, "/progress/queued") +
                         json_find_int(arena, run->campaign, "/progress/sent");

        if (text_is(text_at(run, "/state"), "sending"))
            progress_draw(stored, new_count(run), "stored");
        clock_sleep_ms(POLL_MS);
        if (client_call(run->call, run->path, NO_SLICE, &run->campaign, &run->err) != RC_OK)
            break;
    }
    progress_clear();
    return run->err.rc;
}

static void report_row(struct run *run, struct arena *arena, struct slice row)
{
    const char *outcome = json_find_text(arena, row, "/outcome");
    const char *line = json_find_text(arena, row, "/line");
    const char *reason =
        text_printable(arena, text_or(json_find_text(arena, row, "/reason"), ""), SIZE_MAX);

    if (text_is(outcome, "refused"))
        fprintf(stderr, "line %s: %s\n", line,
                text_replace(arena, reason, "give the campaign a new name",
                             "name a new campaign with --key"));
    else if (text_is(outcome, "title"))
        buf_printf(&run->titles, "line %s is skipped as a title: %s\n", line,
                   text_printable(arena, reason, LONGEST_EXCERPT));
}

/* Titles are on the first page, so the others are read only while refused rows are missing. */
static enum rc report_left_out(struct run *run)
{
    struct invocation call = *run->call;
    int64_t unseen = count_of(run, "refused");
    int64_t cursor = 0;

    do {
        struct slice page = NO_SLICE;

        call.arena = arena_new();
        if (client_call(&call,
                        arena_printf(call.arena, "%s/left-out?limit=1000&cursor=%" PRId64,
                                     run->path, cursor),
                        NO_SLICE, &page, &run->err) != RC_OK) {
            run->err.code = NULL; /* it is in the page's arena */
            page = NO_SLICE;
        }
        for (struct json_walk walk = json_walk(json_find(call.arena, page, "/items"));
             json_next(&walk);) {
            report_row(run, call.arena, walk.value);
            unseen -= text_is(json_find_text(call.arena, walk.value, "/outcome"), "refused");
        }
        cursor = g_ascii_strtoll(text_or(json_find_text(call.arena, page, "/next"), "0"), NULL, 10);
        arena_free(call.arena);
    } while (cursor != 0 && unseen > 0);
    return run->err.rc;
}

/* A campaign that was not started would only clutter the console. */
static void discard(const struct run *run)
{
    struct client_request request = { .method = "DELETE", .path = run->path };
    struct slice reply;
    struct err err;

    if (client_send(run->call, request, &reply, &err) != RC_OK)
        fprintf(stderr, "bida: the draft of the campaign could not be deleted: %s\n", err.detail);
}

static bool is_used(const struct run *run, int64_t column)
{
    struct arena *arena = run->call->arena;

    for (struct json_walk walk = json_walk(json_find(arena, run->campaign, "/layout/fields"));
         json_next(&walk);) {
        if (json_find_int(arena, walk.value, "/column") == column)
            return true;
    }
    return false;
}

static void print_layout(const struct run *run)
{
    struct arena *arena = run->call->arena;
    struct json_walk walk = json_walk(json_find(arena, run->campaign, "/layout/headers"));
    int64_t recipients = json_find_int(arena, run->campaign, "/layout/recipients");
    struct list unused = list_in(arena);

    printf("recipients: column %" PRId64, recipients + 1);
    for (int64_t column = 0; json_next(&walk); column++) {
        const char *header =
            text_printable(arena, json_find_text(arena, walk.value, ""), LONGEST_EXCERPT);

        if (column == recipients)
            printf(" (%s)", header);
        else if (*header != '\0' && !is_used(run, column))
            list_append(&unused, header);
    }
    if (unused.count > 0)
        printf("; not used: %s",
               text_printable(arena, text_join(arena, list_slots(&unused), unused.count),
                              LONGEST_EXCERPT));
    putchar('\n');
}

static void print_row_counts(struct run *run)
{
    print_layout(run);
    fputs(buf_text(&run->titles), stdout);
    printf("rows: %" PRId64 " accepted, %" PRId64 " listed twice, %" PRId64 " refused\n",
           new_count(run) + count_of(run, "already_sent"), count_of(run, "duplicates"),
           count_of(run, "refused"));
    if (count_of(run, "hidden") > 0)
        printf("hidden rows that are left out: %" PRId64 "\n", count_of(run, "hidden"));
}

static struct buf begin_summary(const struct run *run)
{
    struct buf out = buf_in(run->call->arena);

    json_begin_object(&out, NULL);
    json_put_int(&out, "recipients", new_count(run) + count_of(run, "already_sent"));
    json_put_int(&out, "duplicates", count_of(run, "duplicates"));
    json_put_int(&out, "refused", count_of(run, "refused"));
    json_put_int(&out, "hidden", count_of(run, "hidden"));
    return out;
}

static enum exit_status report_dry_run(struct run *run)
{
    struct arena *arena = run->call->arena;
    struct slice preview = json_find(arena, run->campaign, "/preview");
    struct buf out = begin_summary(run);

    json_put_int(&out, "suppressed", count_of(run, "suppressed"));
    json_put_int(&out, "stored", count_of(run, "already_sent"));
    json_put_raw(&out, "cost", json_find(arena, run->campaign, "/cost"));
    json_put_raw(&out, "preview", preview);
    json_end_object(&out);

    if (!client_printed_json(run->call, buf_slice(&out))) {
        table_print(arena, preview, preview_columns);
        putchar('\n');
        print_row_counts(run);
        printf("messages: %" PRId64 " would be sent, %" PRId64 " are suppressed, %" PRId64
               " are already in this campaign\n",
               count_of(run, "recipients"), count_of(run, "suppressed"),
               count_of(run, "already_sent"));
        if (!text_is(text_at(run, "/cost"), "0"))
            printf("cost: %s fen\n", text_at(run, "/cost"));
        puts("dry run: nothing was sent");
    }
    return count_of(run, "refused") > 0 ? EXIT_FAILED : EXIT_DONE;
}

/* Earlier batches hold the rows that this run has left out, and they may need attention. */
static void print_batches(const struct run *run, struct slice batches, struct slice own)
{
    struct arena *arena = run->call->arena;
    const char *id = json_find_text(arena, own, "/id");
    const char *state = json_find_text(arena, own, "/state");

    for (struct json_walk walk = json_walk(batches);
         count_of(run, "already_sent") > 0 && json_next(&walk);) {
        if (!text_is(id, json_find_text(arena, walk.value, "/id")) &&
            !text_is(json_find_text(arena, walk.value, "/state"), "succeeded")) {
            fputs("earlier ", stdout);
            batch_print_summary(run->call, walk.value);
        }
    }
    if (id != NULL)
        batch_print_summary(run->call, own);
    if (text_is(state, "running"))
        printf("to follow it: bida batch watch %s\n", id);
    if (text_is(state, "cancelled"))
        printf("to send the skipped messages, at their scheduled times: bida batch retry %s\n", id);
}

static enum exit_status status_of(const struct run *run, struct slice batch)
{
    /* Without this error, a weekly run with a new text would send nothing, and nobody would know.
     */
    if (text_is(text_at(run, "/other_content"), "true")) {
        return command_failed(
            "%" PRId64
            " rows were left out because they are already in this campaign, perhaps with "
            "different content or options; to send to them again, name a new campaign with --key",
            count_of(run, "already_sent"));
    }
    if (text_is(text_at(run, "/state"), "paused"))
        return command_failed("the campaign is paused: %s",
                              text_or(text_at(run, "/error"), "by a person"));

    bool has_failed = batch.data == NULL &&
                      json_find_int(run->call->arena, run->campaign, "/progress/failed") > 0;

    return count_of(run, "refused") > 0 || has_failed ||
                   batch_needs_attention(run->call->arena, batch)
               ? EXIT_FAILED
               : EXIT_DONE;
}

/* This stands in for watching the batch, for a caller who may not read that. */
static enum rc await_sending(struct run *run, int64_t wait_ms)
{
    int64_t until_ms = clock_steady_ms() + wait_ms;

    while (text_is(text_at(run, "/state"), "sending") && clock_steady_ms() < until_ms &&
           run->err.rc == RC_OK) {
        clock_sleep_ms(POLL_MS);
        run->err.rc = client_call(run->call, run->path, NO_SLICE, &run->campaign, &run->err);
    }
    return run->err.rc;
}

/* A run that has added nothing reports the campaign's latest batch. */
static enum exit_status report_run(struct run *run, int64_t wait_ms)
{
    const struct invocation *call = run->call;
    struct arena *arena = call->arena;
    const char *path =
        arena_printf(arena, "/v1/batches?limit=%d&name=%s", EARLIER_BATCHES_SHOWN + 1,
                     outbound_escape(arena, text_at(run, "/name")));
    struct slice page = NO_SLICE;
    struct slice batch = NO_SLICE;

    /* The role marketing may not read batches. */
    if (client_call(call, path, NO_SLICE, &page, &run->err) != RC_OK &&
        text_is(run->err.code, "forbidden")) {
        err_clear(&run->err);
        await_sending(run, wait_ms);
    }
    if (run->err.rc != RC_OK)
        return command_failed("the campaign is stored, but: %s", run->err.detail);

    const char *latest = json_find_text(arena, page, "/items/0/id");
    const char *id = text_or(text_at(run, "/batch"), latest);

    if (latest != NULL && batch_watch(call, id, wait_ms, &batch, &run->err) != RC_OK)
        return command_failed("the batch %s is stored, but: %s", id, run->err.detail);

    struct buf out = begin_summary(run);

    json_put_int(&out, "added", new_count(run));
    json_put_text(&out, "campaign", new_count(run) == 0 ? NULL : text_at(run, "/id"));
    json_put_raw(&out, "batch", batch);
    json_end_object(&out);
    if (!client_printed_json(call, buf_slice(&out))) {
        print_row_counts(run);
        printf("messages: %" PRId64 " new, %" PRId64 " already in this campaign\n", new_count(run),
               count_of(run, "already_sent"));
        if (new_count(run) == 0)
            puts("to send to all of them again, name a new campaign with --key");
        print_batches(run, json_find(arena, page, "/items"), batch);
    }
    return status_of(run, batch);
}

static enum exit_status report_refusal(const struct run *run)
{
    const char *code = text_at(run, "/code");
    const char *error = text_or(text_at(run, "/error"), "the campaign has been cancelled");

    return command_failed("%s: %s%s%s; nothing was sent", command_option(run->call, "csv"),
                          text_printable(run->call->arena, error, SIZE_MAX), sheet_file_hint(code),
                          text_is(code, COLUMN_NEEDED)
                              ? ", set --channel, or give a field one value for all as NAME=VALUE"
                              : "");
}

enum exit_status send_list(const struct invocation *call, struct list constants)
{
    struct run run = { .call = call, .titles = buf_in(call->arena) };
    int64_t wait_ms = 0;

    if (check_options(call, &wait_ms, &run.err) != RC_OK)
        return command_misused(call, "%s", run.err.detail);
    if (create(&run, &constants) != RC_OK || await_server(&run) != RC_OK ||
        report_left_out(&run) != RC_OK)
        return command_failed("%s; nothing was sent", run.err.detail);

    bool is_ready = text_is(text_at(&run, "/state"), "ready");
    bool is_dry_run = command_option(call, "dry-run") != NULL;

    if (!is_ready || is_dry_run || new_count(&run) == 0) {
        discard(&run);
        if (!is_ready)
            return report_refusal(&run);
        return is_dry_run ? report_dry_run(&run) : report_run(&run, wait_ms);
    }

    if (client_call(call, arena_printf(call->arena, "%s/start", run.path), slice_of("{}"),
                    &run.campaign, &run.err) != RC_OK ||
        await_server(&run) != RC_OK)
        return command_failed("%s; it is safe to run the same command again", run.err.detail);
    return report_run(&run, wait_ms);
}
