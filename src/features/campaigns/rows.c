/* A part's content is a JSON list with a list for each row: its line, its outcome, its recipient,
 * its reason, and then its values. */
#include <glib.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "features/campaigns/campaigns.h"
#include "messages/channels/recipient.h"
#include "messages/delivery/content.h"

const char *const row_outcome_names[ROW_OUTCOME_COUNT] = {
    [ROW_RECIPIENT] = "not_sent",
    [ROW_DUPLICATE] = "duplicate",
    [ROW_REFUSED] = "refused",
    [ROW_SUPPRESSED] = "suppressed",
    [ROW_ALREADY_SENT] = "already_sent",
    [ROW_HIDDEN] = "hidden",
    [ROW_TITLE] = "title",
    [ROW_ERASED] = "erased",
};

/* It is also part of each message's key, so it must never change. */
uint64_t row_hash_of(const char *recipient)
{
    return hash_bytes(0, slice_of(recipient));
}

static uint64_t hash_at(struct slice hashes, size_t index)
{
    uint64_t stored = 0;

    if (index < hashes.size / sizeof stored)
        memcpy(&stored, hashes.data + index * sizeof stored, sizeof stored);
    return GUINT64_FROM_LE(stored);
}

bool part_has_hash(struct slice hashes, uint64_t hash)
{
    for (size_t i = 0; i < hashes.size / sizeof hash; i++) {
        if (hash_at(hashes, i) == hash)
            return true;
    }
    return false;
}

const char *row_shown_recipient(struct arena *arena, const struct campaign_row *row)
{
    return row->to_hash == 0 ? row->to : recipient_shown(arena, row->to, false);
}

static int by_name(const void *a, const void *b)
{
    const struct text_pair *left = *(void *const *)a;
    const struct text_pair *right = *(void *const *)b;

    return strcmp(left->name, right->name);
}

const char *row_params(struct arena *arena, const struct campaign_options *options,
                       const struct list *fields, const struct campaign_row *row)
{
    struct list params = list_in(arena);

    LIST_EACH (struct text_pair, constant, &options->constants)
        list_append(&params, constant);
    for (size_t i = 0; i < min_size(fields->count, row->values.count); i++)
        params_add(&params, fields->items[i], row->values.items[i]);
    qsort(list_slots(&params), params.count, sizeof(void *), by_name);
    return params_json(arena, &params);
}

enum rc row_render(const struct messages *messages, struct arena *arena,
                   const struct campaign_options *options, const struct template *template,
                   struct message *message, struct err *err)
{
    struct slice html = NO_SLICE;

    message->channel = options->channel;
    message->kind = options->kind;
    message->template_name = options->template_name;
    message->subject = options->subject;
    message->has_own_subject = options->subject != NULL;
    err_clear(err);
    return content_render(messages, arena, template, message, &html, err);
}

void part_pack(struct campaign_part *part, const struct list *rows)
{
    struct buf content = buf_in(rows->arena);
    struct buf hashes = buf_in(rows->arena);

    part->recipients = 0;
    json_begin_array(&content, NULL);
    LIST_EACH (struct campaign_row, row, rows) {
        uint64_t hash = GUINT64_TO_LE(row->to_hash);

        json_begin_array(&content, NULL);
        json_put_int(&content, NULL, row->line);
        json_put_int(&content, NULL, row->outcome);
        json_put_text(&content, NULL, row->to);
        json_put_text(&content, NULL, text_or(row->reason, ""));
        LIST_EACH (const char, value, &row->values)
            json_put_text(&content, NULL, value);
        json_end_array(&content);

        buf_add(&hashes, (struct slice){ (const char *)&hash, sizeof hash });
        part->recipients += row->outcome == ROW_RECIPIENT;
    }
    json_end_array(&content);

    part->left_out = (int64_t)rows->count - part->recipients;
    part->hashes = buf_slice(&hashes);
    part->content = buf_text(&content);
}

static const char *next_text(struct arena *arena, struct json_walk *walk)
{
    return json_next(walk) ? arena_text(arena, json_decode(arena, walk->value)) : "";
}

static struct campaign_row *unpack_row(struct arena *arena, struct slice json)
{
    struct campaign_row *row = arena_zalloc(arena, sizeof *row);
    struct json_walk walk = json_walk(json);

    row->line = strtoll(next_text(arena, &walk), NULL, 10);
    row->outcome =
        (enum row_outcome)min_size(strtoul(next_text(arena, &walk), NULL, 10), ROW_ERASED);
    row->to = next_text(arena, &walk);
    row->reason = next_text(arena, &walk);
    if (*row->reason == '\0')
        row->reason = NULL;

    row->values = list_in(arena);
    while (json_next(&walk))
        list_append(&row->values, arena_text(arena, json_decode(arena, walk.value)));
    return row;
}

struct list part_unpack(struct arena *arena, const struct campaign_part *part)
{
    struct list rows = list_in(arena);

    for (struct json_walk walk = json_walk(slice_of(part->content)); json_next(&walk);) {
        struct campaign_row *row = unpack_row(arena, walk.value);

        row->to_hash = hash_at(part->hashes, rows.count);
        list_append(&rows, row);
    }
    return rows;
}
