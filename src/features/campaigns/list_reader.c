#include <glib.h>

#include "base/hash.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "features/campaigns/campaigns.h"
#include "messages/cost/prices.h"
#include "messages/delivery/content.h"

#define MAX_ROWS 2000000
#define PART_SOFT_SIZE (128 * KIB)
#define LONGEST_QUOTE 40
#define LONGEST_KEPT_CELL 500 /* of a row that is left out */

/* The table is large enough never to grow. Its pages take no memory until they are used. */
#define SEEN_SLOTS ((size_t)BATCH_MAX_ITEMS * 5 / 4)

struct seen {
    uint64_t recipient; /* a hash */
    uint32_t values;    /* a hash */
    uint32_t line;      /* 0 in a free slot */
};

struct reader {
    struct list_reading *reading;
    struct list_needs needs;
    struct columns columns;
    struct seen *seen;
    int64_t row_count;
    int64_t valid_count;
    struct err first_fault;

    struct list part; /* It has an arena of its own. */
    size_t part_size;
};

static enum rc refuse_cell(const struct sheet_row *row, const char *cell, const char *why,
                           struct err *fault)
{
    return err_set(fault, RC_INVALID, "\"%s\" %s",
                   text_printable(row->cells.arena, cell, LONGEST_QUOTE), why);
}

/* Only in CSV can a value slip into another column. */
static enum rc check_shape(const struct reader *reader, const struct sheet_row *row,
                           struct err *fault)
{
    const struct columns *columns = &reader->columns;

    if (row->separator == 0)
        return RC_OK;

    const char *joined = columns_find_joined_rows(&reader->needs, row);

    if (joined != NULL)
        return refuse_cell(row, joined, COLUMNS_JOINED_ROWS, fault);
    if (row->cells.count > columns->count ||
        (row->width > columns->width && reader->needs.headers.count > 0)) {
        return err_set(
            fault, RC_INVALID,
            "it has %zu cells for %zu columns; put a value that holds the separator in quotes",
            row->width, columns->count);
    }
    return RC_OK;
}

static enum rc read_recipient(const struct reader *reader, const struct sheet_row *row,
                              struct campaign_row *kept, struct err *fault)
{
    const struct columns *columns = &reader->columns;
    const char *typed = sheet_unescaped_cell(row, columns->recipient);
    const char *why = "is a header";
    const char *recipient = NULL;

    kept->to = typed;
    if (*typed == '\0')
        return err_set(fault, RC_INVALID, "the recipient is empty");

    /* Any text can be a user's id, so a repeated header would be accepted as one. */
    if (channels[reader->needs.channel]->prefix == NULL ||
        !sheet_header_is(typed, sheet_cell(columns->header, columns->recipient)))
        recipient = columns_parse_recipient(&reader->needs, row->cells.arena, typed, &why);
    if (recipient == NULL)
        return refuse_cell(row, typed, why, fault);

    kept->to = recipient;
    kept->to_hash = row_hash_of(recipient);
    return RC_OK;
}

static enum rc check_values(const struct reader *reader, const struct sheet_row *row,
                            const struct campaign_row *kept, struct err *fault)
{
    for (size_t i = 0; i < kept->values.count; i++) {
        const char *value = kept->values.items[i];
        const char *problem = sheet_cell_problem(value);

        if (*value == '\0')
            return refuse_cell(row, list_at(&reader->needs.headers, i),
                               "is empty, and the template needs it", fault);
        if (problem != NULL)
            return refuse_cell(row, value, problem, fault);
    }
    return RC_OK;
}

/* Sets what the row's message costs, and `*params`. */
static enum rc render(const struct reader *reader, struct campaign_row *kept, const char **params,
                      struct err *fault)
{
    const struct list_reading *reading = reader->reading;
    const struct campaign *campaign = reading->campaign;
    struct arena *arena = kept->values.arena;
    struct message message = { .tenant = campaign->tenant, .recipient = kept->to };

    *params = row_params(arena, &campaign->options, &campaign->fields, kept);
    message.params = *params;
    if (strlen(*params) > PARAMS_MAX_SIZE)
        return err_set(fault, RC_INVALID, "its values exceed the limit of %zu bytes",
                       PARAMS_MAX_SIZE);
    if (row_render(reading->messages, arena, &campaign->options, reading->template, &message,
                   fault) != RC_OK)
        return fault->rc;

    const struct provider *provider =
        content_provider(reading->messages, arena, &message, reading->template);

    kept->segments = message.segments;
    if (provider != NULL)
        kept->millifen = message.segments * prices_find(&provider->prices, kept->to);
    return RC_OK;
}

/* Returns the recipient's slot, which is free if the recipient is new. */
static struct seen *find_seen(const struct reader *reader, uint64_t recipient)
{
    size_t slot = recipient % SEEN_SLOTS;

    while (reader->seen[slot].line != 0 && reader->seen[slot].recipient != recipient)
        slot = (slot + 1) % SEEN_SLOTS;
    return &reader->seen[slot];
}

static enum rc check_repeats(struct reader *reader, struct campaign_row *kept, const char *params,
                             struct err *err)
{
    struct seen own = {
        .recipient = kept->to_hash,
        .values = (uint32_t)hash_bytes(0, slice_of(params)),
        .line = (uint32_t)min_i64(kept->line, UINT32_MAX),
    };
    struct seen *earlier = find_seen(reader, own.recipient);
    struct arena *arena = kept->values.arena;

    if (earlier->line != 0 && earlier->values == own.values) {
        kept->outcome = ROW_DUPLICATE;
        kept->reason = arena_printf(arena, "it is the same as line %" PRIu32, earlier->line);
    } else if (earlier->line != 0) {
        kept->outcome = ROW_REFUSED;
        kept->reason = arena_printf(
            arena, "line %" PRIu32 " has the same recipient, with different values", earlier->line);
    } else if (reader->valid_count++ == BATCH_MAX_ITEMS) {
        return err_set(err, RC_TOO_LARGE,
                       "the list has more than %d recipients; split it before line %" PRId64,
                       BATCH_MAX_ITEMS, kept->line);
    } else {
        *earlier = own;
    }
    return RC_OK;
}

/* Lists that were pasted together repeat the header. If it differs, so do the rows below it. */
static enum rc judge_bad_row(struct reader *reader, const struct sheet_row *row,
                             struct campaign_row *kept, const struct err *fault, struct err *err)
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
    if (is_header && !is_same)
        return err_set(err, RC_INVALID,
                       "line %" PRId64 " is a second header, with different columns", row->line);

    kept->outcome = is_header ? ROW_TITLE : ROW_REFUSED;
    kept->reason = is_header ? NULL : arena_strdup(row->cells.arena, fault->detail);
    if (!is_header && reader->first_fault.rc == RC_OK)
        err_coded(&reader->first_fault, RC_INVALID, "no_recipients", "line %" PRId64 ": %s",
                  row->line, fault->detail);
    return RC_OK;
}

static enum rc judge(struct reader *reader, const struct sheet_row *row, struct campaign_row *kept,
                     struct err *err)
{
    const struct columns *columns = &reader->columns;
    bool is_above = row->line < columns->first_line;
    const char *params = NULL;
    struct err fault;

    err_clear(&fault);
    read_recipient(reader, row, kept, &fault);
    if (row->is_hidden) {
        kept->outcome = ROW_HIDDEN;
        return RC_OK;
    }
    if (is_above && !columns_looks_like_data(columns, &reader->needs, row)) {
        *kept = (struct campaign_row){ .line = row->line, .outcome = ROW_TITLE, .to = "" };
        kept->reason = text_join(row->cells.arena, list_slots(&row->cells), row->cells.count);
        return RC_OK;
    }

    if (is_above && columns->header != NULL)
        err_set(&fault, RC_INVALID, "it is above the header");
    if (fault.rc != RC_OK || check_shape(reader, row, &fault) != RC_OK ||
        check_values(reader, row, kept, &fault) != RC_OK ||
        render(reader, kept, &params, &fault) != RC_OK)
        return judge_bad_row(reader, row, kept, &fault, err);
    return check_repeats(reader, kept, params, err);
}

static enum rc hand_part_over(struct reader *reader, struct err *err)
{
    enum rc rc = reader->reading->take_rows(reader->reading->context, &reader->part, err);

    arena_free(reader->part.arena);
    reader->part = list_in(arena_new());
    reader->part_size = 0;
    return rc;
}

static const char *keep_text(struct reader *reader, const struct campaign_row *row,
                             const char *text)
{
    struct arena *arena = reader->part.arena;
    const char *copy = row->outcome == ROW_RECIPIENT
                           ? arena_strdup(arena, text)
                           : text_excerpt(arena, slice_of(text), LONGEST_KEPT_CELL);

    reader->part_size += strlen(copy);
    return copy;
}

static enum rc keep(struct reader *reader, const struct campaign_row *row, struct err *err)
{
    struct campaign_row *copy = arena_alloc(reader->part.arena, sizeof *copy);

    *copy = *row;
    copy->to = keep_text(reader, row, row->to);
    copy->reason = row->reason == NULL ? NULL : keep_text(reader, row, row->reason);
    copy->values = list_in(reader->part.arena);
    LIST_EACH (const char, value, &row->values)
        list_append(&copy->values, keep_text(reader, row, value));
    list_append(&reader->part, copy);

    if (reader->part.count < PART_MAX_ROWS && reader->part_size < PART_SOFT_SIZE)
        return RC_OK;
    return hand_part_over(reader, err);
}

static enum rc visit(void *context, const struct sheet_row *row, struct err *err)
{
    struct reader *reader = context;
    const struct columns *columns = &reader->columns;
    struct campaign_row kept = { .line = row->line, .values = list_in(row->cells.arena) };

    if (columns->header != NULL && row->line == columns->header->line)
        return RC_OK;
    if (++reader->row_count > MAX_ROWS)
        return err_set(err, RC_TOO_LARGE, "the list has more than %d rows", MAX_ROWS);

    for (size_t i = 0; i < reader->needs.headers.count; i++)
        list_append(&kept.values, sheet_cell(row, columns->of_header[i]));
    if (judge(reader, row, &kept, err) != RC_OK)
        return err->rc;
    return kept.outcome == ROW_TITLE && kept.reason == NULL ? RC_OK : keep(reader, &kept, err);
}

static void put_texts(struct buf *out, const char *name, const struct list *texts)
{
    json_begin_array(out, name);
    LIST_EACH (const char, text, texts)
        json_put_text(out, NULL, text_excerpt(out->arena, slice_of(text), SHEET_MAX_NAME));
    json_end_array(out);
}

static void put_layout(const struct reader *reader, const struct spreadsheet *spreadsheet,
                       const struct list *sample, bool has_columns)
{
    const struct sheet_row *header =
        has_columns ? reader->columns.header : columns_likely_header(&reader->needs, sample);
    const struct list *fields = &reader->reading->campaign->fields;
    struct buf *out = &reader->reading->layout;

    json_begin_object(out, NULL);
    put_texts(out, "sheets", spreadsheet_names(spreadsheet));
    json_put_text(out, "sheet", sample->count == 0 ? NULL : spreadsheet_chosen(spreadsheet));
    put_texts(out, "headers", header == NULL ? &(struct list){ 0 } : &header->cells);
    if (has_columns)
        json_put_int(out, "recipients", (int64_t)reader->columns.recipient);

    json_begin_array(out, "fields");
    for (size_t i = 0; i < fields->count; i++) {
        json_begin_object(out, NULL);
        json_put_text(out, "name", fields->items[i]);
        if (has_columns)
            json_put_int(out, "column", (int64_t)reader->columns.of_header[i]);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static enum rc read_sheet(struct reader *reader, struct spreadsheet *spreadsheet, struct err *err)
{
    const struct campaign_options *options = &reader->reading->campaign->options;
    struct list sample = list_in(reader->reading->layout.arena);
    enum rc rc =
        columns_find(&reader->columns, &reader->needs, spreadsheet, options->sheet, &sample, err);

    put_layout(reader, spreadsheet, &sample, rc == RC_OK);
    if (rc != RC_OK || spreadsheet_read(spreadsheet, visit, reader, err) != RC_OK ||
        (reader->part.count > 0 && hand_part_over(reader, err) != RC_OK))
        return err->rc;
    if (reader->valid_count > 0)
        return RC_OK;
    if (reader->first_fault.rc == RC_OK)
        return err_coded(err, RC_INVALID, "no_recipients", "the list has no row that can be sent");

    *err = reader->first_fault;
    return err_wrap(err, "the list has no row that can be sent");
}

static struct list_needs needs_of(const struct list_reading *reading)
{
    const struct campaign_options *options = &reading->campaign->options;
    struct list_needs needs = {
        .channel = options->channel,
        .country = reading->messages->settings->default_country,
        .column = options->column,
        .headers = list_in(reading->layout.arena),
    };

    LIST_EACH (const char, field, &reading->campaign->fields) {
        const struct text_pair *chosen = params_find(&options->columns, slice_of(field));

        list_append(&needs.headers, chosen == NULL ? field : chosen->value);
    }
    return needs;
}

enum rc list_reader_read(struct list_reading *reading, struct err *err)
{
    struct spreadsheet *spreadsheet =
        spreadsheet_open(reading->source, reading->campaign->options.encoding, err);

    if (spreadsheet == NULL)
        return err->rc;

    struct reader reader = {
        .reading = reading,
        .needs = needs_of(reading),
        .seen = g_new0(struct seen, SEEN_SLOTS),
        .part = list_in(arena_new()),
    };
    enum rc rc = read_sheet(&reader, spreadsheet, err);

    arena_free(reader.part.arena);
    g_free(reader.seen);
    spreadsheet_free(spreadsheet);
    return rc;
}
