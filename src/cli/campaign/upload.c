#include <errno.h>
#include <stdlib.h>

#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/campaign/campaign.h"
#include "cli/common/client.h"
#include "cli/common/output.h"

/* Each part is stored in one commit, for which other requests may have to wait. */
#define PART_MESSAGES 500
#define PART_SIZE (512 * KIB)

static void put_part(struct upload *upload, struct buf *body)
{
    char *line = NULL;
    size_t capacity = 0;

    json_begin_array(body, "messages");
    for (int count = 0; count < PART_MESSAGES && body->size < PART_SIZE; count++) {
        if (getline(&line, &capacity, upload->list->messages) < 0)
            break;
        json_put_raw(body, NULL, campaign_line_message(line));
        upload->posted++;
    }
    json_end_array(body);
    free(line);
}

static enum rc open_batch(struct upload *upload, struct err *err)
{
    const struct invocation *call = upload->campaign->call;
    struct arena *arena = call->arena;
    struct buf body = buf_in(arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "name", upload->campaign->name);
    json_put_text(&body, "key", arena_printf(arena, "csv-%016" PRIx64, upload->list->digest));
    json_put_bool(&body, "allow_failures", true);
    json_put_bool(&body, "open", true);
    json_end_object(&body);
    if (client_call(call, "/v1/batches", buf_slice(&body), &upload->batch, err) != RC_OK)
        return err->rc;

    upload->path =
        arena_printf(arena, "/v1/batches/%s", json_find_text(arena, upload->batch, "/id"));
    upload->is_open = text_is(json_find_text(arena, upload->batch, "/state"), "open");
    return RC_OK;
}

static enum rc post_part(struct upload *upload, struct err *err)
{
    struct invocation call = *upload->campaign->call;
    struct arena *lasting = call.arena;
    struct arena *scratch = arena_new();
    struct buf body = buf_in(scratch);
    struct slice reply;

    call.arena = scratch;
    json_begin_object(&body, NULL);
    put_part(upload, &body);
    json_end_object(&body);

    const char *path = arena_printf(scratch, "%s/items", upload->path);
    enum rc rc = client_call(&call, path, buf_slice(&body), &reply, err);

    if (rc == RC_OK)
        upload->added += json_find_int(scratch, reply, "/added");
    err->code = arena_strdup(lasting, err->code);
    arena_free(scratch);
    return rc;
}

static enum rc explain(struct err *err, const struct upload *upload)
{
    if (text_is(err->code, "key_conflict")) {
        return err_set(err, RC_CONFLICT,
                       "this campaign already has rows of this list, with different options; give "
                       "the same options to continue, or a new --key to send to all again");
    }
    if (err->rc == RC_UNAVAILABLE || upload->added > 0)
        return err_wrap(err,
                        "only part of the list was stored; run the same command again to continue");
    return err->rc;
}

enum rc campaign_upload(struct upload *upload, struct err *err)
{
    const struct invocation *call = upload->campaign->call;
    const struct campaign_list *list = upload->list;

    err_clear(err);
    if (ferror(list->messages) || fseek(list->messages, 0, SEEK_SET) != 0)
        return err_set(err, RC_INTERNAL, "cannot write a temporary file: %s", strerror(errno));

    int64_t new_count = list->accepted - list->stored_count;
    enum rc rc = open_batch(upload, err);

    while (rc == RC_OK && upload->is_open && upload->posted < new_count) {
        progress_draw(upload->posted, new_count, "stored");
        rc = post_part(upload, err);
        if (ferror(list->messages))
            rc = err_set(err, RC_INTERNAL, "cannot read the temporary file back");
    }
    progress_clear();

    if (rc == RC_OK && upload->is_open) {
        const char *path = arena_printf(call->arena, "%s/seal", upload->path);

        rc = client_call(call, path, slice_of("{}"), &upload->batch, err);
    }
    return rc == RC_OK ? RC_OK : explain(err, upload);
}
