#include "cli/campaign/campaign.h"

#include <errno.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/common/client.h"
#include "cli/common/output.h"

#define EARLIER_BATCHES_SHOWN 10

static const struct column preview_columns[] = {
    { "LINE", "/line", CELL_TEXT },
    { "TO", "/to", CELL_TEXT },
    { "TEXT", "/text", CELL_TEXT },
    { 0 },
};

static bool choose_channel(struct campaign *campaign)
{
    const char *typed = command_option(campaign->call, "channel");
    const char *name =
        text_lower(campaign->call->arena, text_or(typed, channel_names[DEFAULT_CHANNEL]));

    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        campaign->channel = channel;
        if (text_is(name, channel_names[channel]))
            return true;
    }
    return false;
}

/* Rows are checked here by the server's own rules, which need the template and the country. */
static enum rc fetch_template_and_country(struct campaign *campaign, struct err *err)
{
    struct arena *arena = campaign->call->arena;
    struct template *template = &campaign->template;
    const char *path =
        arena_printf(arena, "/v1/templates/%s", outbound_escape(arena, template->name));
    struct slice status;
    struct slice found;

    if (client_call(campaign->call, path, NO_SLICE, &found, err) != RC_OK ||
        client_call(campaign->call, "/v1/status", NO_SLICE, &status, err) != RC_OK)
        return err->rc;

    const char *country = json_find_text(arena, status, "/default_country");

    if (country == NULL)
        return err_set(err, RC_UNAVAILABLE, "the server's reply does not include its country code");
    campaign->country = country + strlen("+");
    template->body = json_find_text(arena, found, "/text");
    template->subject = json_find_text(arena, found, "/subject");
    template->html = json_find_text(arena, found, "/html");
    template->providers = json_find_text(arena, found, "/providers");
    if (!time_parse(json_find_text(arena, found, "/updated_at"), &template->updated_at))
        return err_set(err, RC_UNAVAILABLE,
                       "the server's reply does not say when the template was saved");
    return RC_OK;
}

/* This lets a dry run find a mistyped option too. The server checks the exact ranges. */
static enum rc check_options(const struct invocation *call, struct err *err)
{
    struct slice json =
        client_options_body(call, OPTIONS("kind", "ttl", "delay", "wait", "on-unknown"));
    struct fields options;

    err_clear(err);
    fields_open(&options, call->arena, json, "", err);
    fields_choice(&options, "kind", message_kind_names, KIND_COUNT, 0);
    fields_choice(&options, "on_unknown", (const char *const[]){ "retry", "hold" }, 2, 0);
    fields_duration(&options, "ttl", 1, 100 * YEAR_MS, 0);
    fields_duration(&options, "delay", 0, 100 * YEAR_MS, 0);
    fields_duration(&options, "wait", 0, 100 * YEAR_MS, 0);
    return fields_close(&options);
}

/* A misspelt name would otherwise be ignored. A vendor's template with no text takes any name. */
static enum rc check_constants(const struct campaign *campaign, const struct list *needed,
                               struct err *err)
{
    struct arena *arena = campaign->call->arena;
    bool takes_any = needed->count == 0 && campaign->template.body == NULL;

    LIST_EACH (struct text_pair, constant, &campaign->constants) {
        bool is_needed = takes_any;

        LIST_EACH (const char, name, needed)
            is_needed |= strcmp(name, constant->name) == 0;
        if (!is_needed) {
            return err_set(
                err, RC_INVALID, "the template has no field \"%s\"; it has: %s", constant->name,
                needed->count == 0 ? "none" : text_join(arena, list_slots(needed), needed->count));
        }
        if (params_find(&campaign->constants, slice_of(constant->name)) != constant)
            return err_set(err, RC_INVALID, "\"%s\" is given twice", constant->name);
    }
    return RC_OK;
}

static enum rc find_list_fields(struct campaign *campaign, struct err *err)
{
    struct arena *arena = campaign->call->arena;
    struct list needed = template_fields(arena, &campaign->template, campaign->channel);

    campaign->fields = list_in(arena);
    LIST_EACH (const char, name, &needed) {
        if (text_is(name, UNSUBSCRIBE_FIELD))
            continue;
        if (params_find(&campaign->constants, slice_of(name)) == NULL)
            list_append(&campaign->fields, name);
    }
    if (campaign->fields.count + campaign->constants.count > PARAMS_MAX_COUNT)
        return err_set(err, RC_INVALID, "a message takes at most %d values", PARAMS_MAX_COUNT);
    return check_constants(campaign, &needed, err);
}

static void put_row_counts(struct buf *out, const struct campaign_list *list)
{
    json_put_int(out, "recipients", list->accepted);
    json_put_int(out, "duplicates", list->duplicates);
    json_put_int(out, "refused", list->refused);
}

static void print_row_counts(const struct campaign_list *list)
{
    printf("%.*s\n", (int)list->layout.size, list->layout.data);
    printf("rows: %" PRId64 " accepted, %" PRId64 " listed twice, %" PRId64 " refused\n",
           list->accepted, list->duplicates, list->refused);
}

static enum exit_status report_dry_run(const struct invocation *call, struct campaign_list *list)
{
    struct buf out = buf_in(call->arena);

    json_begin_object(&out, NULL);
    put_row_counts(&out, list);
    json_put_int(&out, "suppressed", list->suppressed_count);
    json_put_int(&out, "stored", list->stored_count);
    json_put_raw(&out, "preview", buf_slice(&list->preview));
    json_end_object(&out);

    if (!client_printed_json(call, buf_slice(&out))) {
        table_print(call->arena, buf_slice(&list->preview), preview_columns);
        putchar('\n');
        print_row_counts(list);
        printf("messages: %" PRId64 " would be sent, %" PRId64 " are suppressed, %" PRId64
               " are already in this campaign\n",
               list->accepted - list->suppressed_count - list->stored_count, list->suppressed_count,
               list->stored_count);
        puts("dry run: nothing was sent");
    }
    return list->refused > 0 ? EXIT_FAILED : EXIT_DONE;
}

/* Earlier batches hold the rows that this run has left out, and they may need attention. */
static void print_earlier_batches(const struct campaign *campaign, const char *own_id)
{
    struct arena *arena = campaign->call->arena;
    const char *path =
        arena_printf(arena, "/v1/batches?limit=%d&name=%s", EARLIER_BATCHES_SHOWN + 1,
                     outbound_escape(arena, campaign->name));
    struct slice page = NO_SLICE;
    struct err err;

    if (client_call(campaign->call, path, NO_SLICE, &page, &err) != RC_OK)
        return;
    for (struct json_walk walk = json_walk(json_find(arena, page, "/items")); json_next(&walk);) {
        if (!text_is(json_find_text(arena, walk.value, "/id"), own_id) &&
            !text_is(json_find_text(arena, walk.value, "/state"), "succeeded")) {
            fputs("earlier ", stdout);
            batch_print_summary(campaign->call, walk.value);
        }
    }
}

static void print_upload(const struct campaign *campaign, const struct campaign_list *list,
                         const struct upload *upload)
{
    struct arena *arena = campaign->call->arena;
    const char *id = json_find_text(arena, upload->batch, "/id");
    const char *state = json_find_text(arena, upload->batch, "/state");
    int64_t left_out = list->accepted - upload->added;

    print_row_counts(list);
    if (slice_is(json_find(arena, upload->batch, "/sealed"), "false")) {
        batch_print_summary(campaign->call, upload->batch);
        printf("the batch was cancelled before the whole list was stored; to continue, run bida "
               "batch retry %s, and then this command again\n",
               id);
        return;
    }

    printf("messages: %" PRId64 " new, %" PRId64 " already in this campaign\n", upload->added,
           left_out);
    if (upload->added == 0)
        puts("to send to all of them again, name a new campaign with --key");
    if (left_out > 0)
        print_earlier_batches(campaign, id);
    if (json_find_int(arena, upload->batch, "/counts/total") > 0)
        batch_print_summary(campaign->call, upload->batch);
    if (text_is(state, "running"))
        printf("to follow it: bida batch watch %s\n", id);
    if (text_is(state, "cancelled"))
        printf("to send the skipped messages, at their scheduled times: bida batch retry %s\n", id);
}

static enum exit_status send_list(const struct campaign *campaign, const struct campaign_list *list,
                                  int64_t wait_ms)
{
    const struct invocation *call = campaign->call;
    struct buf out = buf_in(call->arena);
    struct upload upload = { .campaign = campaign, .list = list };
    struct err err;

    if (campaign_upload(&upload, &err) != RC_OK)
        return command_failed("%s", err.detail);

    const char *id = json_find_text(call->arena, upload.batch, "/id");
    bool is_running = text_is(json_find_text(call->arena, upload.batch, "/state"), "running");

    if (is_running && wait_ms > 0 && batch_watch(call, id, wait_ms, &upload.batch, &err) != RC_OK)
        return command_failed("the batch %s is stored, but: %s", id, err.detail);

    json_begin_object(&out, NULL);
    put_row_counts(&out, list);
    json_put_int(&out, "added", upload.added);
    json_put_raw(&out, "batch", upload.batch);
    json_end_object(&out);
    if (!client_printed_json(call, buf_slice(&out)))
        print_upload(campaign, list, &upload);

    /* Without this error, a weekly run with a new text would send nothing, and nobody would
     * know. */
    if (list->has_other_content && upload.added < list->accepted) {
        return command_failed(
            "%" PRId64
            " rows were left out because they are already in this campaign, perhaps with different "
            "content or options; to send to them again, name a new campaign with --key",
            list->accepted - upload.added);
    }
    return list->refused > 0 || batch_needs_attention(call->arena, upload.batch) ? EXIT_FAILED
                                                                                 : EXIT_DONE;
}

static enum exit_status read_and_send(const struct campaign *campaign, int64_t wait_ms)
{
    const struct invocation *call = campaign->call;
    const char *path = command_option(call, "csv");
    struct campaign_list list = { .messages = tmpfile() };
    enum exit_status status;
    struct err err;

    if (list.messages == NULL)
        return command_failed("cannot make a temporary file: %s", strerror(errno));

    err_clear(&err);
    if (campaign_list_read(&list, campaign, &err) != RC_OK)
        status = command_failed("%s: %s; nothing was sent", path, err.detail);
    else if (campaign_compare(&list, campaign, &err) != RC_OK)
        status = command_failed("%s; nothing was sent", err.detail);
    else if (list.accepted == 0)
        status = command_failed("%s has no row that can be sent", path);
    else if (command_option(call, "dry-run") != NULL)
        status = report_dry_run(call, &list);
    else
        status = send_list(campaign, &list, wait_ms);

    fclose(list.messages);
    return status;
}

enum exit_status campaign_run(const struct invocation *call, struct list constants)
{
    const char *wait = command_option(call, "wait");
    struct campaign campaign = {
        .call = call,
        .template.name = command_option(call, "template"),
        .constants = constants,
    };
    int64_t wait_ms = 0;
    struct err err;

    campaign.name = text_or(command_option(call, "key"), campaign.template.name);
    if (!choose_channel(&campaign))
        return command_misused(call, "--channel must be one of %s",
                               text_join(call->arena, channel_names, CHANNEL_COUNT));
    if (check_options(call, &err) != RC_OK || (wait != NULL && !duration_parse(wait, &wait_ms)))
        return command_misused(call, "%s", err.detail);
    if (fetch_template_and_country(&campaign, &err) != RC_OK ||
        find_list_fields(&campaign, &err) != RC_OK)
        return command_failed("%s", err.detail);
    return read_and_send(&campaign, wait_ms);
}
