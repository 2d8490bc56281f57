#include "base/sheet/spreadsheet.h"
#include "base/text/text.h"
#include "features/tracking/updates/updates.h"

#define NO_COLUMN SIZE_MAX
#define MAX_TITLE_ROWS 20
#define MAX_QUOTED_SIZE 40

enum code_column {
    COLUMN_CODE,
    COLUMN_STATUS,
    COLUMN_NAME,
    COLUMN_VISIBLE,
    COLUMN_RANK,
    COLUMN_COUNT,
};

#define MAX_SPELLINGS 9

/* Each list ends with NULL. */
static const char *const headers[COLUMN_COUNT][MAX_SPELLINGS] = {
    [COLUMN_CODE] = { "code", "carrier code", "代码", "编码", "状态码" },
    [COLUMN_STATUS] = { "status", "状态", "标准状态" },
    [COLUMN_NAME] = { "name", "status name", "名称", "状态名称" },
    [COLUMN_VISIBLE] = { "visible", "is visible", "notify", "可见", "是否可见", "显示", "是否显示",
                         "是否通知" },
    [COLUMN_RANK] = { "rank", "优先级", "排序" },
};

static const char *const yes[] = { "true", "yes", "y", "1", "是", NULL };
static const char *const no[] = { "false", "no", "n", "0", "否", NULL };

struct reader {
    struct arena *arena;
    struct map_edit *edit;
    struct map lines; /* of struct listed, by the code in lower case */
    size_t titles;
    size_t width; /* 0 until the header is found */
    size_t columns[COLUMN_COUNT];
};

struct listed {
    struct code code;
    int64_t line;
};

static enum rc refuse(const struct sheet_row *row, const char *what, const char *cell,
                      const char *fault, struct err *err)
{
    return err_set(err, RC_INVALID, "line %" PRId64 ": the %s \"%s\" %s", row->line, what,
                   text_printable(row->cells.arena, cell, MAX_QUOTED_SIZE), fault);
}

static enum rc refuse_missing_header(struct err *err)
{
    return err_set(err, RC_INVALID,
                   "the file needs a header with the columns code and status; it may also have "
                   "name, visible and rank");
}

static void note_columns(const struct reader *reader, const struct sheet_row *header)
{
    struct map_edit *edit = reader->edit;

    edit->keeps_name = reader->columns[COLUMN_NAME] == NO_COLUMN;
    edit->keeps_visibility = reader->columns[COLUMN_VISIBLE] == NO_COLUMN;
    edit->keeps_rank = reader->columns[COLUMN_RANK] == NO_COLUMN;
    for (size_t column = 0; column < header->cells.count; column++) {
        bool is_ignored = *sheet_cell(header, column) != '\0';

        for (enum code_column kind = 0; kind < COLUMN_COUNT; kind++)
            is_ignored &= reader->columns[kind] != column;
        if (is_ignored)
            list_append(&edit->ignored_columns,
                        arena_strdup(reader->arena, sheet_cell(header, column)));
    }
}

static enum rc try_header(struct reader *reader, const struct sheet_row *row, struct err *err)
{
    const char *twice = NULL;

    for (enum code_column kind = 0; kind < COLUMN_COUNT; kind++) {
        reader->columns[kind] = NO_COLUMN;
        for (size_t column = 0; column < row->cells.count; column++) {
            if (!sheet_header_is_among(sheet_cell(row, column), headers[kind]))
                continue;
            if (reader->columns[kind] != NO_COLUMN)
                twice = sheet_cell(row, column);
            reader->columns[kind] = column;
        }
    }

    if (reader->columns[COLUMN_CODE] == NO_COLUMN || reader->columns[COLUMN_STATUS] == NO_COLUMN)
        return ++reader->titles < MAX_TITLE_ROWS ? RC_OK : refuse_missing_header(err);
    reader->width = row->cells.count;
    note_columns(reader, row);
    return twice == NULL ? RC_OK : refuse(row, "header", twice, "repeats an earlier one", err);
}

static const char *cell_of(const struct reader *reader, const struct sheet_row *row,
                           enum code_column kind)
{
    return sheet_unescaped_cell(row, reader->columns[kind]);
}

static enum parcel_status status_called(const char *cell)
{
    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        const char *const *titles = status_traits[status].title;

        if (sheet_header_is_among(cell,
                                  (const char *const[]){ status_names[status], titles[LANGUAGE_ZH],
                                                         titles[LANGUAGE_EN], NULL }))
            return status;
    }
    return STATUS_NONE;
}

/* A column that is formatted as a number gives 30.00 or 30,00. */
static bool read_rank(const char *cell, int64_t *rank)
{
    size_t whole = strcspn(cell, ".,");
    const char *fraction = cell[whole] == '\0' ? "" : cell + whole + 1;

    return text_to_int((struct slice){ cell, whole }, rank) && *rank >= 0 &&
           *rank <= STATUS_MAX_RANK &&
           (*fraction == '\0' || strcmp(fraction, "0") == 0 || strcmp(fraction, "00") == 0);
}

static enum rc read_meaning(const struct reader *reader, const struct sheet_row *row,
                            struct meaning *meaning, struct err *err)
{
    const char *status = cell_of(reader, row, COLUMN_STATUS);
    const char *name = cell_of(reader, row, COLUMN_NAME);
    const char *visible = cell_of(reader, row, COLUMN_VISIBLE);
    const char *rank = cell_of(reader, row, COLUMN_RANK);

    *meaning = meaning_of_status(status_called(status));
    if (meaning->status == STATUS_NONE) {
        const char *all = text_join(row->cells.arena, status_names, STATUS_COUNT);

        return refuse(row, "status", status,
                      arena_printf(row->cells.arena, "must be one of %s", all), err);
    }
    if (strlen(name) > CARRIER_MAX_NAME)
        return refuse(row, "name", name, "exceeds the limit of 100 bytes", err);
    if (*visible != '\0' && !sheet_header_is_among(visible, yes) &&
        !sheet_header_is_among(visible, no))
        return refuse(row, "value of visible", visible, "must be true or false", err);
    if (*rank != '\0' && !read_rank(rank, &meaning->rank))
        return refuse(row, "rank", rank, "must be a whole number from 0 to 1000", err);

    if (*name != '\0')
        meaning->name = arena_strdup(reader->arena, name);
    if (*visible != '\0')
        meaning->is_visible = sheet_header_is_among(visible, yes);
    return RC_OK;
}

static enum rc add(struct reader *reader, const struct sheet_row *row, struct listed *listed,
                   struct err *err)
{
    struct slice key = slice_of(text_lower(row->cells.arena, listed->code.code));
    const struct listed *earlier = map_get(&reader->lines, key);

    if (earlier != NULL && !meaning_equal(&earlier->code.meaning, &listed->code.meaning)) {
        const char *fault =
            arena_printf(row->cells.arena, "is mapped differently on line %" PRId64, earlier->line);

        return refuse(row, "code", listed->code.code, fault, err);
    }
    if (earlier != NULL)
        return RC_OK;
    if (reader->edit->codes.count == CARRIER_MAX_CODES)
        return err_set(err, RC_TOO_LARGE, "the file has more than %d codes", CARRIER_MAX_CODES);

    struct listed *kept = arena_alloc(reader->arena, sizeof *kept);

    *kept = *listed;
    map_put(&reader->lines, key, kept);
    list_append(&reader->edit->codes, &kept->code);
    return RC_OK;
}

static enum rc visit(void *context, const struct sheet_row *row, struct err *err)
{
    struct reader *reader = context;
    struct listed listed = { .line = row->line };
    const char *fault = NULL;

    if (row->is_hidden) {
        reader->edit->hidden_rows++;
        return RC_OK;
    }
    if (reader->width == 0)
        return try_header(reader, row, err);
    if (sheet_header_is_among(cell_of(reader, row, COLUMN_STATUS), headers[COLUMN_STATUS]))
        return RC_OK; /* files that were pasted together repeat their header */
    if (row->cells.count > reader->width)
        return refuse(row, "cell", sheet_cell(row, row->cells.count - 1),
                      "is in a column that has no header", err);

    listed.code.code = code_parse(reader->arena, cell_of(reader, row, COLUMN_CODE), &fault);
    if (listed.code.code == NULL || (fault = sheet_cell_problem(listed.code.code)) != NULL)
        return refuse(row, "code", cell_of(reader, row, COLUMN_CODE), fault, err);
    if (read_meaning(reader, row, &listed.code.meaning, err) != RC_OK)
        return err->rc;
    return add(reader, row, &listed, err);
}

static bool has_header(const struct sheet_row *row, enum code_column kind)
{
    LIST_EACH (const char, cell, &row->cells) {
        if (sheet_header_is_among(cell, headers[kind]))
            return true;
    }
    return false;
}

static bool is_map(void *context, const struct list *sample)
{
    (void)context;
    LIST_EACH (struct sheet_row, row, sample) {
        if (has_header(row, COLUMN_CODE) && has_header(row, COLUMN_STATUS))
            return true;
    }
    return false;
}

enum rc code_sheet_read(struct arena *arena, struct slice file, struct map_edit *edit,
                        struct err *err)
{
    struct reader reader = { .arena = arena, .edit = edit, .lines = map_in(arena) };
    struct spreadsheet *spreadsheet = spreadsheet_open(byte_source_of(&file), edit->encoding, err);

    edit->ignored_columns = list_in(arena);
    if (spreadsheet != NULL &&
        spreadsheet_choose(spreadsheet, edit->sheet, is_map, NULL, err) == RC_OK &&
        spreadsheet_read(spreadsheet, visit, &reader, err) == RC_OK && reader.width == 0)
        refuse_missing_header(err);
    spreadsheet_free(spreadsheet);
    return err->rc;
}

void code_sheet_write(struct buf *out, const struct list *codes)
{
    buf_add_text(out, SHEET_BYTE_ORDER_MARK "code,status,name,visible,rank\r\n");
    LIST_EACH (struct code, code, codes) {
        const struct meaning *meaning = &code->meaning;

        sheet_put_cell(out, code->code);
        sheet_put_cell(out, status_names[meaning->status]);
        sheet_put_cell(out, text_or(meaning->name, ""));
        buf_printf(out, "%s,", meaning->is_visible ? "true" : "false");

        /* Left empty, it follows when someone changes the status in that row. */
        if (meaning->rank != status_traits[meaning->status].rank)
            buf_add_int(out, meaning->rank);
        buf_add_text(out, "\r\n");
    }
}
