#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/campaign/campaign.h"
#include "cli/common/client.h"
#include "cli/common/output.h"
#include "core/outbound/outbound.h"

#define PART_ROWS 500

struct comparison {
    const struct campaign *campaign;
    struct campaign_list *list;
    FILE *kept;
    bool has_run_before;
    int64_t waiting_otherwise; /* rows whose message waits with other options */
    struct list replaced;      /* the ids of messages */
};

/* This is one of the messages that the campaign already has for a row's recipient. */
struct earlier {
    int64_t id;
    const char *key; /* NULL if there is no such message */
    const char *state;
    bool has_same_values;
    bool has_same_body; /* so the same options too */
    bool is_skipped;
};

/* Returns the next PART_ROWS lines of the list's temporary file. */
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

static struct slice check_request_body(const struct comparison *comparison,
                                       const struct list *lines)
{
    struct arena *arena = lines->arena;
    struct buf body = buf_in(arena);

    json_begin_object(&body, NULL);
    json_begin_array(&body, "messages");
    LIST_EACH (const char, line, lines) {
        struct slice message = campaign_line_message(line);
        const char *key = json_find_text(arena, message, "/key");

        json_begin_object(&body, NULL);
        json_put_text(&body, "channel", channel_names[comparison->campaign->channel]);
        json_put_raw(&body, "to", json_find(arena, message, "/to"));
        json_put_raw(&body, "kind", json_find(arena, message, "/kind"));
        if (comparison->has_run_before) {
            json_put_string(&body, "key_prefix", (struct slice){ key, LIST_KEY_PREFIX_SIZE });
            json_put_raw(&body, "body", message);
        }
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

/* Picks the earlier message that decides what happens to the row. That is one that was sent or may
 * still be, if possible with the row's values. Otherwise it is the latest. */
static struct earlier deciding_message(struct arena *arena, struct slice all, const char *row_key)
{
    struct earlier best = { 0 };
    int best_rank = -1;

    for (struct json_walk walk = json_walk(all); json_next(&walk);) {
        struct earlier one = {
            .id = strtoll(json_find_text(arena, walk.value, "/id"), NULL, 10),
            .key = json_find_text(arena, walk.value, "/key"),
            .state = json_find_text(arena, walk.value, "/state"),
            .has_same_body = slice_is(json_find(arena, walk.value, "/same_body"), "true"),
            .is_skipped = slice_is(json_find(arena, walk.value, "/skipped"), "true"),
        };

        one.has_same_values = text_starts_with(one.key, row_key);

        int rank = never_went_out(one.state) ? 0 : one.has_same_values ? 2 : 1;

        if (rank > best_rank || (rank == best_rank && one.id > best.id)) {
            best = one;
            best_rank = rank;
        }
    }
    return best;
}

/* The digest is the batch's key, and a sealed batch takes no more rows. So the digest must differ
 * for a run that stores the row under another key, or does not store it. */
static void note_in_digest(struct campaign_list *list, const char *row_key, const char *used_key)
{
    if (!text_is(row_key, used_key))
        list->digest += hash_bytes(hash_bytes(0, slice_of(row_key)), slice_of(used_key));
}

static void refuse_row(struct campaign_list *list, const char *line, const char *state)
{
    bool is_waiting = text_is(state, "queued") || text_is(state, "held");

    progress_clear();
    fprintf(stderr, "line %lld: %s\n", strtoll(line, NULL, 10),
            is_waiting ? "this recipient already has a waiting message, with different values; to "
                         "replace it, cancel its batch first"
                       : "this recipient is already in this campaign, with different values; to "
                         "send another, name a new campaign with --key");
    list->accepted--;
    list->refused++;
}

/* Marks the earlier messages as replaced. Returns a key for the row that none of them has. */
static const char *replace_all(struct comparison *comparison, struct arena *arena, struct slice all,
                               const char *row_key, int64_t latest_id)
{
    const char *key = row_key;

    for (struct json_walk walk = json_walk(all); json_next(&walk);) {
        const char *id = json_find_text(arena, walk.value, "/id");

        list_append(&comparison->replaced, arena_strdup(comparison->replaced.arena, id));
        if (text_starts_with(json_find_text(arena, walk.value, "/key"), row_key))
            key = arena_printf(arena, "%s-%" PRId64, row_key, latest_id);
    }
    return key;
}

static void classify_row(struct comparison *comparison, struct arena *arena, const char *line,
                         struct slice answer)
{
    const char *row_key = json_find_text(arena, campaign_line_message(line), "/key");
    struct slice all = json_find(arena, answer, "/earlier");
    struct earlier earlier = deciding_message(arena, all, row_key);
    struct campaign_list *list = comparison->list;
    bool is_live = earlier.key != NULL && !never_went_out(earlier.state);

    /* Running the same command again, as cron does, must not undo a cancellation. */
    bool is_rescheduled = !is_live && earlier.is_skipped && !earlier.has_same_body;

    if (earlier.has_same_values && !is_rescheduled) {
        list->stored_count++;
        comparison->waiting_otherwise += text_is(earlier.state, "queued") && !earlier.has_same_body;
        list->has_other_content |= !never_went_out(earlier.state) && !earlier.has_same_body;
        note_in_digest(list, row_key, earlier.key);
    } else if (is_live || json_count(all) == MESSAGE_CHECK_MAX_EARLIER) {
        refuse_row(list, line, earlier.state);
        note_in_digest(list, row_key, "");
    } else {
        const char *key = replace_all(comparison, arena, all, row_key, earlier.id);

        list->suppressed_count += slice_is(json_find(arena, answer, "/suppressed"), "true");
        note_in_digest(list, row_key, key);
        fputs(text_replace(arena, line, row_key, key), comparison->kept);
    }
}

/* This runs before the new messages are stored, so that a retry cannot send both old and new. */
static enum rc withdraw_replaced(const struct comparison *comparison, struct err *err)
{
    const struct invocation *call = comparison->campaign->call;
    const struct list *ids = &comparison->replaced;
    struct slice reply;

    for (size_t first = 0; first < ids->count; first += PART_ROWS) {
        struct buf body = buf_in(call->arena);

        json_begin_object(&body, NULL);
        json_begin_array(&body, "ids");
        for (size_t i = first; i < min_size(first + PART_ROWS, ids->count); i++)
            json_put_text(&body, NULL, ids->items[i]);
        json_end_array(&body);
        json_end_object(&body);
        if (client_call(call, "/v1/messages/withdraw", buf_slice(&body), &reply, err) != RC_OK)
            return err->rc;
    }
    return RC_OK;
}

static enum rc compare_part(struct comparison *comparison, const struct list *lines,
                            struct err *err)
{
    struct invocation call = *comparison->campaign->call;
    struct slice reply;

    call.arena = lines->arena;
    if (client_call(&call, "/v1/messages/check", check_request_body(comparison, lines), &reply,
                    err) != RC_OK) {
        err->code = NULL; /* it is in the part's arena */
        return err->rc;
    }

    struct json_walk answers = json_walk(json_find(call.arena, reply, "/items"));

    for (size_t i = 0; i < lines->count && json_next(&answers); i++)
        classify_row(comparison, call.arena, lines->items[i], answers.value);
    return RC_OK;
}

static enum rc compare_all(struct comparison *comparison, struct err *err)
{
    FILE *messages = comparison->list->messages;
    int64_t total = comparison->list->accepted;
    enum rc rc = RC_OK;

    rewind(messages);
    for (int64_t done = 0; rc == RC_OK && done < total; done += PART_ROWS) {
        struct list lines = read_part(messages, arena_new());

        progress_draw(done, total, "checked");
        rc = compare_part(comparison, &lines, err);
        arena_free(lines.arena);
    }
    progress_clear();
    if (rc == RC_OK && ferror(messages))
        return err_set(err, RC_INTERNAL, "cannot read the temporary file back");
    return rc;
}

/* If the last batch has been pruned, its content is unknown, and is assumed to differ. */
static bool has_template_changed_since(const struct campaign *campaign, struct slice last_batch)
{
    const char *ended = json_find_text(campaign->call->arena, last_batch, "/finished_at");
    int64_t ended_at;

    if (last_batch.data == NULL)
        return true;
    return json_find_int(campaign->call->arena, last_batch, "/counts/succeeded") > 0 &&
           ended != NULL && time_parse(ended, &ended_at) &&
           ended_at < campaign->template.updated_at;
}

enum rc campaign_compare(struct campaign_list *list, const struct campaign *campaign,
                         struct err *err)
{
    const struct invocation *call = campaign->call;
    const char *path = arena_printf(call->arena, "/v1/batches?limit=1&name=%s",
                                    outbound_escape(call->arena, campaign->name));
    struct comparison comparison = { .campaign = campaign,
                                     .list = list,
                                     .replaced = list_in(call->arena) };
    struct slice batches;

    if (fflush(list->messages) != 0 || ferror(list->messages))
        return err_set(err, RC_INTERNAL, "cannot write a temporary file: %s", strerror(errno));
    if (client_call(call, path, NO_SLICE, &batches, err) != RC_OK)
        return err->rc;

    struct slice last_batch = json_find(call->arena, batches, "/items/0");

    comparison.has_run_before = last_batch.data != NULL;
    list->has_other_content = has_template_changed_since(campaign, last_batch);
    if (!comparison.has_run_before && command_option(call, "dry-run") == NULL)
        return RC_OK;

    comparison.kept = tmpfile();
    if (comparison.kept == NULL)
        return err_set(err, RC_INTERNAL, "cannot make a temporary file: %s", strerror(errno));

    enum rc rc = compare_all(&comparison, err);

    fclose(list->messages);
    list->messages = comparison.kept;
    if (rc == RC_OK && comparison.waiting_otherwise > 0) {
        return err_set(
            err, RC_CONFLICT,
            "%" PRId64
            " of this list's messages are already waiting with different options, and keep their "
            "scheduled time; give the same options, or cancel their batch first",
            comparison.waiting_otherwise);
    }
    if (rc == RC_OK && command_option(call, "dry-run") == NULL)
        rc = withdraw_replaced(&comparison, err);
    return rc;
}
