#include "cli/campaign_upload.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json_write.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/progress.h"

/* A part is one commit, which other requests may have to wait for. */
#define PART_MESSAGES 500
#define PART_SIZE (512 * KIB)

struct uploader {
    const struct campaign *campaign;
    const struct campaign_list *list;
    const char *path; /* the batch's */
    int64_t posted;
    bool is_open;
};

static void put_part(struct uploader *uploader, struct buf *body)
{
    char *line = NULL;
    size_t capacity = 0;

    json_begin_array(body, "messages");
    for (int count = 0; count < PART_MESSAGES && body->size < PART_SIZE; count++) {
        if (getline(&line, &capacity, uploader->list->messages) < 0)
            break;
        json_put_raw(body, NULL, campaign_line_message(line));
        uploader->posted++;
    }
    json_end_array(body);
    free(line);
}

static enum rc open_batch(struct uploader *uploader, struct upload *upload, struct err *err)
{
    const struct invocation *call = uploader->campaign->call;
    struct arena *arena = call->arena;
    struct buf body = buf_in(arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "name", uploader->campaign->name);
    json_put_text(&body, "key", arena_printf(arena, "csv-%016" PRIx64, uploader->list->digest));
    json_put_bool(&body, "allow_failures", true);
    json_put_bool(&body, "open", true);
    json_end_object(&body);
    if (client_call(call, "/v1/batches", buf_slice(&body), &upload->batch, err) != RC_OK)
        return err->rc;

    uploader->path =
        arena_printf(arena, "/v1/batches/%s", json_find_text(arena, upload->batch, "/id"));
    uploader->is_open = text_is(json_find_text(arena, upload->batch, "/state"), "open");
    return RC_OK;
}

static enum rc post_part(struct uploader *uploader, struct upload *upload, struct err *err)
{
    struct invocation call = *uploader->campaign->call;
    struct arena *lasting = call.arena;
    struct arena *scratch = arena_new();
    struct buf body = buf_in(scratch);
    struct slice reply;

    call.arena = scratch;
    json_begin_object(&body, NULL);
    put_part(uploader, &body);
    json_end_object(&body);

    const char *path = arena_printf(scratch, "%s/items", uploader->path);
    enum rc rc = client_call(&call, path, buf_slice(&body), &reply, err);

    if (rc == RC_OK)
        upload->added += json_find_int(scratch, reply, "/added");
    err->code = arena_strdup(lasting, err->code);
    arena_free(scratch);
    return rc;
}

static int64_t time_at(struct arena *arena, struct slice json, const char *pointer)
{
    int64_t at_ms = 0;

    return time_parse(text_or(json_find_text(arena, json, pointer), ""), &at_ms) ? at_ms : 0;
}

/* The same command again, as from cron, must not undo a cancellation. */
static bool has_new_delay(const struct uploader *uploader, int64_t delay_ms)
{
    const struct invocation *call = uploader->campaign->call;
    struct arena *arena = call->arena;
    const char *path = arena_printf(arena, "%s/items?state=skipped&limit=1", uploader->path);
    struct slice page;
    struct err err;

    if (client_call(call, path, NO_SLICE, &page, &err) != RC_OK)
        return false;

    struct slice message = json_find(arena, page, "/items/0");
    int64_t run_at = time_at(arena, message, "/run_at");
    bool was_ahead = run_at > time_at(arena, message, "/finished_at");

    return was_ahead && command_option(call, "delay") != NULL &&
           run_at - time_at(arena, message, "/created_at") != delay_ms;
}

/* For a campaign that was cancelled before its time, and is now given another. */
static enum rc reschedule(const struct uploader *uploader, struct upload *upload, struct err *err)
{
    const struct invocation *call = uploader->campaign->call;
    const char *delay = text_or(command_option(call, "delay"), "0");
    struct buf body = buf_in(call->arena);
    int64_t delay_ms;

    if (!text_is(json_find_text(call->arena, upload->batch, "/state"), "cancelled") ||
        !duration_parse(delay, &delay_ms) || !has_new_delay(uploader, delay_ms))
        return RC_OK;

    json_begin_object(&body, NULL);
    json_put_text(&body, "reason", "the campaign was run again with another delay");
    json_put_bool(&body, "idempotency_checked", true);
    json_put_bool(&body, "only_skipped", true);
    json_put_text(&body, "delay", delay);
    json_end_object(&body);
    if (client_call(call, arena_printf(call->arena, "%s/retry", uploader->path), buf_slice(&body),
                    &upload->batch, err) != RC_OK)
        return err_wrap(err, "the campaign is cancelled, and could not be given its new time");

    upload->rescheduled = json_find_int(call->arena, upload->batch, "/count");
    return RC_OK;
}

static enum rc explain(struct err *err, const struct upload *upload)
{
    if (text_is(err->code, "key_conflict")) {
        return err_set(err, RC_CONFLICT,
                       "this campaign already has rows of this list, with other options; "
                       "give the same options to go on, or a new --key to send to all again");
    }
    if (err->rc == RC_UNAVAILABLE || upload->added > 0)
        return err_wrap(err, "the list is not all stored; run the same command again to go on");
    return err->rc;
}

enum rc campaign_upload(struct upload *upload, const struct campaign *campaign,
                        const struct campaign_list *list, struct err *err)
{
    struct uploader uploader = { .campaign = campaign, .list = list };

    err_clear(err);
    if (ferror(list->messages) || fseek(list->messages, 0, SEEK_SET) != 0)
        return err_set(err, RC_INTERNAL, "cannot write a temporary file: %s", strerror(errno));

    enum rc rc = open_batch(&uploader, upload, err);

    if (rc == RC_OK)
        rc = reschedule(&uploader, upload, err);

    while (rc == RC_OK && uploader.is_open && uploader.posted < list->accepted) {
        progress_draw(uploader.posted, list->accepted, "stored");
        rc = post_part(&uploader, upload, err);
        if (ferror(list->messages))
            rc = err_set(err, RC_INTERNAL, "cannot read the temporary file back");
    }
    progress_clear();

    if (rc == RC_OK && uploader.is_open) {
        const char *path = arena_printf(campaign->call->arena, "%s/seal", uploader.path);

        rc = client_call(campaign->call, path, slice_of("{}"), &upload->batch, err);
    }
    return rc == RC_OK ? RC_OK : explain(err, upload);
}
