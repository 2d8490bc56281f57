#include <glib.h>

#include "base/hash.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "batches/batch.h"
#include "cli/campaign/campaign.h"
#include "cli/common/client.h"
#include "cli/common/sheet_file.h"
#include "messages/channels/recipient.h"

#define LONGEST_EXCERPT 40
#define FEWEST_DIGITS 9 /* of a cell that is taken for a phone number; a date has 8 */

/* The table is large enough never to grow. Its pages take no memory until they are used. */
#define SEEN_SLOTS ((size_t)BATCH_MAX_ITEMS * 5 / 4)

struct seen {
    uint64_t recipient; /* a hash */
    uint32_t values;    /* a hash */
    uint32_t line;      /* 0 in a free slot */
};

struct reader {
    const struct campaign *campaign;
    struct campaign_list *list;
    struct list sample; /* the first rows, kept until the columns are known */
    bool knows_columns;
    struct columns columns;
    struct seen *seen;
};

/* Returns the recipient's slot, which is free if the recipient is new. */
static struct seen *find_seen(const struct reader *reader, uint64_t recipient)
{
    size_t slot = recipient % SEEN_SLOTS;

    while (reader->seen[slot].line != 0 && reader->seen[slot].recipient != recipient)
        slot = (slot + 1) % SEEN_SLOTS;
    return &reader->seen[slot];
}

static void add_to_preview(struct campaign_list *list, const struct sheet_row *row,
                           const struct message *message)
{
    json_begin_object(&list->preview, NULL);
    json_put_int(&list->preview, "line", row->line);
    json_put_text(&list->preview, "to",
                  recipient_shown(row->cells.arena, message->recipient, false));
    json_put_text(&list->preview, "text", message->body != NULL ? message->body : message->params);
    json_end_object(&list->preview);
}

/* The key depends on the campaign, the recipient and the values, but not on the row's position. So
 * a list that has been sorted or has grown sends only what is new. */
static void keep_row(struct reader *reader, const struct sheet_row *row,
                     const struct message *message, struct seen seen)
{
    static const char *const passed_on[] = {
        "channel", "subject", "template", "topic", "reference", "ttl", "delay", "on-unknown", NULL,
    };
    const struct campaign *campaign = reader->campaign;
    struct campaign_list *list = reader->list;
    struct invocation call = *campaign->call;
    struct buf out = buf_in(row->cells.arena);
    uint64_t in_campaign = hash_bytes(seen.recipient, slice_of(campaign->name));
    uint64_t with_values = hash_bytes(in_campaign, slice_of(message->params));

    call.arena = out.arena;
    json_begin_object(&out, NULL);
    json_put_text(&out, "to", message->recipient);
    json_put_raw(&out, "params", slice_of(message->params));
    json_put_text(&out, "kind", text_or(command_option(&call, "kind"), "promotion"));
    json_put_text(
        &out, "key",
        arena_printf(out.arena, "csv-%016" PRIx64 "%016" PRIx64, in_campaign, with_values));
    client_put_options(&call, &out, passed_on);
    json_end_object(&out);
    fprintf(list->messages, "%" PRId64 " %s\n", row->line, buf_text(&out));

    list->digest += hash_mix(with_values);
    if (list->accepted++ < LIST_PREVIEW_ROWS)
        add_to_preview(list, row, message);
}

static void refuse(struct reader *reader, const struct sheet_row *row, const char *why)
{
    fprintf(stderr, "line %" PRId64 ": %s\n", row->line, why);
    reader->list->refused++;
}

/* Lists that were pasted together repeat the header. If it differs, so do the rows below it. */
static enum rc handle_bad_row(struct reader *reader, const struct sheet_row *row, const char *why,
                              struct err *err)
{
    const struct sheet_row *header = reader->columns.header;
    bool is_header = false;
    bool is_same = true;

    for (size_t column = 0; header != NULL && column < row->cells.count; column++) {
        const char *cell = sheet_cell(row, column);
        const char *known = sheet_cell(header, column);

        is_header |= sheet_header_is(cell, sheet_cell(header, reader->columns.recipient));
        is_same &= strcmp(cell, known) == 0 || sheet_header_is(cell, known);
    }

    if (!is_header)
        refuse(reader, row, why);
    else if (!is_same)
        return err_set(err, RC_INVALID,
                       "line %" PRId64 " is a second header, with different columns", row->line);
    return RC_OK;
}

static enum rc handle_data_row(struct reader *reader, const struct sheet_row *row, struct err *err)
{
    struct message message = { 0 };
    struct err fault;

    if (!campaign_row_read(reader->campaign, &reader->columns, row, &message, &fault))
        return handle_bad_row(reader, row, fault.detail, err);

    struct seen own = {
        .recipient = hash_bytes(0, slice_of(message.recipient)),
        .values = (uint32_t)hash_bytes(0, slice_of(message.params)),
        .line = (uint32_t)min_i64(row->line, UINT32_MAX),
    };
    struct seen *earlier = find_seen(reader, own.recipient);

    if (earlier->line != 0 && earlier->values == own.values) {
        reader->list->duplicates++;
    } else if (earlier->line != 0) {
        refuse(reader, row,
               arena_printf(row->cells.arena,
                            "line %" PRIu32 " has the same recipient, with different values",
                            earlier->line));
    } else if (reader->list->accepted == BATCH_MAX_ITEMS) {
        return err_set(err, RC_TOO_LARGE,
                       "it has more than %d recipients; split it before line %" PRId64,
                       BATCH_MAX_ITEMS, row->line);
    } else {
        *earlier = own;
        keep_row(reader, row, &message, own);
    }
    return RC_OK;
}

/* Guesses whether a cell above the first row of data is a recipient, and not a title. */
static bool looks_like_data(const struct reader *reader, const char *cell)
{
    size_t digits = 0;

    if (!channels[reader->campaign->channel]->has_phone_numbers)
        return strchr(cell, '@') != NULL || strstr(cell, "://") != NULL;
    for (const char *at = cell; *at != '\0'; at++)
        digits += g_ascii_isdigit(*at) ? 1 : 0;
    return digits >= FEWEST_DIGITS && 3 * digits > 2 * strlen(cell);
}

static enum rc handle_row(struct reader *reader, const struct sheet_row *row, struct err *err)
{
    const struct columns *columns = &reader->columns;
    const char *cell = sheet_cell(row, columns->recipient);

    if (row->line >= columns->first_line)
        return handle_data_row(reader, row, err);
    if (row == columns->header)
        return RC_OK;

    if (!looks_like_data(reader, cell)) {
        const char *all = text_join(row->cells.arena, list_slots(&row->cells), row->cells.count);

        buf_printf(&reader->list->layout, "\nline %" PRId64 " is skipped as a title: %s", row->line,
                   text_printable(row->cells.arena, all, LONGEST_EXCERPT));
    } else if (columns->header != NULL) {
        refuse(reader, row, "it is above the header");
    } else {
        return handle_data_row(reader, row, err);
    }
    return RC_OK;
}

static enum rc handle_sample(struct reader *reader, struct err *err)
{
    if (reader->sample.count == 0)
        return err_set(err, RC_INVALID, "it is empty");
    if (columns_find(&reader->columns, reader->campaign, &reader->sample, err) != RC_OK)
        return err->rc;

    reader->knows_columns = true;
    buf_add_text(&reader->list->layout, columns_describe(&reader->columns, reader->campaign));
    LIST_EACH (struct sheet_row, row, &reader->sample) {
        if (handle_row(reader, row, err) != RC_OK)
            return err->rc;
    }
    return RC_OK;
}

static enum rc visit(void *context, const struct sheet_row *row, struct err *err)
{
    struct reader *reader = context;

    if (reader->knows_columns)
        return handle_row(reader, row, err);
    list_append(&reader->sample, sheet_copy_row(reader->sample.arena, row));
    return reader->sample.count == COLUMNS_SAMPLE_ROWS ? handle_sample(reader, err) : RC_OK;
}

enum rc campaign_list_read(struct campaign_list *list, const struct campaign *campaign,
                           struct err *err)
{
    const struct invocation *call = campaign->call;
    struct reader reader = {
        .campaign = campaign,
        .list = list,
        .sample = list_in(call->arena),
        .seen = g_new0(struct seen, SEEN_SLOTS),
    };

    list->layout = buf_in(call->arena);
    list->preview = buf_in(call->arena);
    json_begin_array(&list->preview, NULL);

    enum rc rc = sheet_file_read(command_option(call, "csv"), command_option(call, "encoding"),
                                 visit, &reader, err);

    if (rc == RC_OK && !reader.knows_columns)
        rc = handle_sample(&reader, err);
    json_end_array(&list->preview);
    g_free(reader.seen);
    return rc;
}
