#include "cli/campaign_list.h"

#include <glib.h>

#include "base/hash.h"
#include "base/json_write.h"
#include "base/text.h"
#include "batches/batch.h"
#include "cli/campaign_columns.h"
#include "cli/client.h"
#include "cli/sheet_file.h"
#include "messages/recipient.h"

#define LONGEST_ECHO 40
#define FEWEST_DIGITS 7 /* of a phone number */

/* A table that never needs to grow. Its pages are not backed until they are used. */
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

static const char *echo(const struct sheet_row *row, const char *text)
{
    return text_printable(row->cells.arena, text, LONGEST_ECHO);
}

/* A row's message, worded as the server will word it. False if the row is at fault. */
static bool word(const struct reader *reader, const struct sheet_row *row, struct message *message,
                 struct err *fault)
{
    const struct campaign *campaign = reader->campaign;
    struct arena *arena = row->cells.arena;
    struct list params = list_in(arena);
    struct slice html;

    LIST_EACH (struct text_pair, constant, &campaign->constants)
        list_append(&params, constant);
    for (size_t i = 0; i < campaign->fields.count; i++) {
        struct text_pair *param = arena_alloc(arena, sizeof *param);

        param->name = list_at(&campaign->fields, i);
        param->value = sheet_cell(row, reader->columns.of_field[i]);
        list_append(&params, param);
        if (*param->value == '\0')
            err_set(fault, RC_INVALID, "\"%s\" is empty, and the template needs it", param->name);
    }

    message->params = params_json(arena, &params);
    if (strlen(message->params) > PARAMS_MAX_SIZE)
        err_set(fault, RC_INVALID, "its values are past the limit of %zu bytes", PARAMS_MAX_SIZE);
    return fault->rc == RC_OK &&
           template_word(arena, &campaign->template, message, &html, fault) == RC_OK;
}

static bool read_message(const struct reader *reader, const struct sheet_row *row,
                         struct message *message, struct err *fault)
{
    const struct campaign *campaign = reader->campaign;
    const char *typed = sheet_cell(row, reader->columns.recipient);
    const char *why = NULL;

    message->channel = campaign->channel;
    message->subject = command_option(campaign->call, "subject");
    message->recipient =
        recipient_parse(row->cells.arena, campaign->channel, typed, campaign->country, &why);

    if (*typed == '\0') {
        err_set(fault, RC_INVALID, "the recipient is empty");
    } else if (message->recipient == NULL) {
        err_set(fault, RC_INVALID, "\"%s\" %s", echo(row, typed), why);
    } else if (row->cells.count > reader->columns.count && campaign->fields.count > 0) {
        err_set(
            fault, RC_INVALID,
            "it has %zu cells under %zu headers; put a value that holds the separator in quotes",
            row->cells.count, reader->columns.count);
    }
    return fault->rc == RC_OK && word(reader, row, message, fault);
}

/* The recipient's slot, which is free if it is new. */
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

/* The key names the campaign, the recipient and the values, and not the row's place: a list that
 * is sorted, or has grown, sends only what is new. */
static void keep_row(struct reader *reader, const struct sheet_row *row,
                     const struct message *message, struct seen seen)
{
    static const char *const passed_on[] = {
        "channel", "subject", "template", "topic", "reference", "ttl", "delay", "on-unknown", NULL,
    };
    const struct campaign *campaign = reader->campaign;
    const char *kind = command_option(campaign->call, "kind");
    struct campaign_list *list = reader->list;
    struct invocation call = *campaign->call;
    struct buf out = buf_in(row->cells.arena);
    uint64_t in_campaign = hash_bytes(seen.recipient, slice_of(campaign->name));
    uint64_t with_values = hash_bytes(in_campaign, slice_of(message->params));

    call.arena = out.arena;
    json_begin_object(&out, NULL);
    json_put_text(&out, "to", message->recipient);
    json_put_raw(&out, "params", slice_of(message->params));
    json_put_text(&out, "kind", kind != NULL ? kind : "promotion");
    json_put_text(
        &out, "key",
        arena_printf(out.arena, "csv-%016" PRIx64 "%016" PRIx64, in_campaign, with_values));
    client_put_options(&call, &out, passed_on);
    json_end_object(&out);
    fprintf(list->messages, "%s\n", buf_text(&out));

    list->digest = hash_mix(list->digest + with_values);
    if (list->accepted++ < LIST_PREVIEW_ROWS)
        add_to_preview(list, row, message);
}

static void refuse(struct reader *reader, const struct sheet_row *row, const char *why)
{
    fprintf(stderr, "line %" PRId64 ": %s\n", row->line, why);
    reader->list->refused++;
}

static enum rc take_data(struct reader *reader, const struct sheet_row *row, struct err *err)
{
    struct message message = { 0 };
    struct err fault;

    err_clear(&fault);
    if (!read_message(reader, row, &message, &fault)) {
        refuse(reader, row, fault.detail);
        return RC_OK;
    }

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
                            "line %" PRIu32 " has the same recipient, with other values",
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

/* Whether a cell above the first row of data was meant as a recipient, and not as a title. */
static bool looks_like_data(const struct reader *reader, const char *cell)
{
    size_t digits = 0;

    if (reader->campaign->channel != CHANNEL_SMS)
        return strchr(cell, '@') != NULL || strstr(cell, "://") != NULL;
    for (const char *at = cell; *at != '\0'; at++)
        digits += g_ascii_isdigit(*at) ? 1 : 0;
    return digits >= FEWEST_DIGITS && strspn(cell, "0123456789 +-.,()'Ee") == strlen(cell);
}

static enum rc take_row(struct reader *reader, const struct sheet_row *row, struct err *err)
{
    const struct columns *columns = &reader->columns;
    const char *cell = sheet_cell(row, columns->recipient);

    if (row->line < columns->first_line && !looks_like_data(reader, cell))
        return RC_OK;
    if (row->line < columns->first_line && columns->header != NULL) {
        refuse(reader, row, "it is above the header");
        return RC_OK;
    }

    /* Lists that were pasted together repeat their header. */
    if (columns->header != NULL && *cell != '\0' &&
        strcmp(cell, sheet_cell(columns->header, columns->recipient)) == 0)
        return RC_OK;
    return take_data(reader, row, err);
}

static enum rc take_sample(struct reader *reader, struct err *err)
{
    if (reader->sample.count == 0)
        return err_set(err, RC_INVALID, "it is empty");
    if (columns_find(&reader->columns, reader->campaign, &reader->sample, err) != RC_OK)
        return err->rc;

    reader->knows_columns = true;
    reader->list->layout = columns_describe(&reader->columns, reader->campaign);
    LIST_EACH (struct sheet_row, row, &reader->sample) {
        if (take_row(reader, row, err) != RC_OK)
            return err->rc;
    }
    return RC_OK;
}

static enum rc visit(void *context, const struct sheet_row *row, struct err *err)
{
    struct reader *reader = context;

    if (reader->knows_columns)
        return take_row(reader, row, err);
    list_append(&reader->sample, sheet_copy_row(reader->sample.arena, row));
    return reader->sample.count == COLUMNS_SAMPLE_ROWS ? take_sample(reader, err) : RC_OK;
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

    list->preview = buf_in(call->arena);
    json_begin_array(&list->preview, NULL);

    enum rc rc = sheet_file_read(command_option(call, "csv"), command_option(call, "encoding"),
                                 visit, &reader, err);

    if (rc == RC_OK && !reader.knows_columns)
        rc = take_sample(&reader, err);
    json_end_array(&list->preview);
    g_free(reader.seen);
    return rc;
}
