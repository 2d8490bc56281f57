#include "cli/campaign_check.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/progress.h"
#include "outbound/outbound.h"

#define PART_ROWS 500

struct checker {
    const struct campaign *campaign;
    struct campaign_list *list;
    FILE *kept;
    bool has_run_before;
};

/* Of lines as the list has them. */
static struct list read_part(FILE *file, struct arena *arena)
{
    struct list lines = list_in(arena);
    char *line = NULL;
    size_t capacity = 0;

    while (lines.count < PART_ROWS && getline(&line, &capacity, file) >= 0)
        list_append(&lines, arena_strdup(arena, line));
    free(line);
    return lines;
}

static struct slice question_of(const struct checker *checker, const struct list *lines)
{
    struct arena *arena = lines->arena;
    struct buf body = buf_in(arena);

    json_begin_object(&body, NULL);
    json_begin_array(&body, "messages");
    LIST_EACH (const char, line, lines) {
        struct slice message = campaign_line_message(line);
        const char *key = json_find_text(arena, message, "/key");

        json_begin_object(&body, NULL);
        json_put_text(&body, "channel", channel_names[checker->campaign->channel]);
        json_put_raw(&body, "to", json_find(arena, message, "/to"));
        json_put_raw(&body, "kind", json_find(arena, message, "/kind"));
        if (checker->has_run_before)
            json_put_string(&body, "key_prefix", (struct slice){ key, LIST_KEY_PREFIX_SIZE });
        json_end_object(&body);
    }
    json_end_array(&body);
    json_end_object(&body);
    return buf_slice(&body);
}

static bool never_went_out(const char *state)
{
    return text_is(state, "failed") || text_is(state, "cancelled") || text_is(state, "expired");
}

static void sort_out(struct checker *checker, struct arena *arena, const char *line,
                     struct slice answer)
{
    const char *key = json_find_text(arena, campaign_line_message(line), "/key");
    struct json_walk earlier = json_walk(json_find(arena, answer, "/earlier"));
    struct campaign_list *list = checker->list;
    bool is_stored = false;
    bool has_had_another = false;

    while (json_next(&earlier)) {
        if (text_is(json_find_text(arena, earlier.value, "/key"), key))
            is_stored = true;
        else if (!never_went_out(json_find_text(arena, earlier.value, "/state")))
            has_had_another = true;
    }
    if (has_had_another && !is_stored) {
        progress_clear();
        fprintf(stderr,
                "line %lld: this recipient has this campaign's message already, with other values; "
                "to send another, name a new campaign with --key\n",
                strtoll(line, NULL, 10));
        list->accepted--;
        list->refused++;
        return;
    }

    if (is_stored)
        list->stored_count++;
    else if (slice_is(json_find(arena, answer, "/suppressed"), "true"))
        list->suppressed_count++;
    fputs(line, checker->kept);
}

static enum rc check_part(struct checker *checker, const struct list *lines, struct err *err)
{
    struct invocation call = *checker->campaign->call;
    struct slice reply;

    call.arena = lines->arena;
    if (client_call(&call, "/v1/messages/check", question_of(checker, lines), &reply, err) !=
        RC_OK) {
        err->code = NULL; /* it is in the part's arena */
        return err->rc;
    }

    struct json_walk answers = json_walk(json_find(call.arena, reply, "/items"));

    for (size_t i = 0; i < lines->count && json_next(&answers); i++)
        sort_out(checker, call.arena, lines->items[i], answers.value);
    return RC_OK;
}

static enum rc check_all(struct checker *checker, struct err *err)
{
    FILE *messages = checker->list->messages;
    int64_t total = checker->list->accepted;
    enum rc rc = RC_OK;

    rewind(messages);
    for (int64_t done = 0; rc == RC_OK && done < total; done += PART_ROWS) {
        struct list lines = read_part(messages, arena_new());

        progress_draw(done, total, "checked");
        rc = check_part(checker, &lines, err);
        arena_free(lines.arena);
    }
    progress_clear();
    if (rc == RC_OK && ferror(messages))
        return err_set(err, RC_INTERNAL, "cannot read the temporary file back");
    return rc;
}

enum rc campaign_check(struct campaign_list *list, const struct campaign *campaign, struct err *err)
{
    const struct invocation *call = campaign->call;
    const char *path = arena_printf(call->arena, "/v1/batches?limit=1&name=%s",
                                    outbound_escape(call->arena, campaign->name));
    struct checker checker = { .campaign = campaign, .list = list };
    struct slice batches;

    if (fflush(list->messages) != 0 || ferror(list->messages))
        return err_set(err, RC_INTERNAL, "cannot write a temporary file: %s", strerror(errno));
    if (client_call(call, path, NO_SLICE, &batches, err) != RC_OK)
        return err->rc;

    checker.has_run_before = json_find(call->arena, batches, "/items/0").data != NULL;
    if (!checker.has_run_before && command_option(call, "dry-run") == NULL)
        return RC_OK;

    checker.kept = tmpfile();
    if (checker.kept == NULL)
        return err_set(err, RC_INTERNAL, "cannot make a temporary file: %s", strerror(errno));

    enum rc rc = check_all(&checker, err);

    fclose(list->messages);
    list->messages = checker.kept;
    return rc;
}
