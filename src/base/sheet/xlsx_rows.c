#include <glib.h>
#include <stdlib.h>

#include "base/sheet/internal.h"
#include "base/sheet/number_format.h"
#include "base/text/text.h"

#define MAX_COLUMNS 1000
#define MAX_LINE 100000000
#define LETTERS 26
#define ESCAPE_SIZE (sizeof "_x000D_" - 1)

enum cell_type {
    CELL_NUMBER,
    CELL_SHARED_STRING,
    CELL_BOOLEAN,
    CELL_ISO_DATE,
    CELL_OWN_STRING,
};

struct reading {
    struct workbook *workbook;
    sheet_visit visit;
    void *context;
    struct err *err;
    size_t total_size;

    struct sheet_row row;
    size_t row_size;

    /* These describe the present cell. */
    size_t column;
    enum cell_type type;
    const char *format;
    bool has_formula;
    struct cell_text text;
};

static void start_row(struct reading *reading, const char **attributes)
{
    const char *number = xml_attribute(attributes, "r");
    int64_t line = reading->row.line + 1;

    if (number != NULL && (!text_to_int(slice_of(number), &line) || line < 1 || line > MAX_LINE))
        xlsx_refuse_damage(reading->err);

    arena_free(reading->row.cells.arena);
    reading->row = (struct sheet_row){
        .line = line,
        .cells = list_in(arena_new()),
        .is_hidden = xml_is_set(attributes, "hidden"),
    };
    reading->row_size = 0;
    reading->column = 0;
}

static void end_row(struct reading *reading)
{
    struct sheet_row *row = &reading->row;

    row->width = row->cells.count;
    if (row->cells.count > 0)
        reading->visit(reading->context, row, reading->err);
    row->cells = list_in(row->cells.arena);
}

/* Returns the index of the column in a reference such as AB12. */
static size_t column_of(const char *reference)
{
    size_t number = 0;

    for (; g_ascii_isupper(*reference) && number <= MAX_COLUMNS; reference++)
        number = number * LETTERS + (size_t)(*reference - 'A' + 1);
    return max_size(number, 1) - 1;
}

static enum cell_type type_of(const char *name)
{
    if (text_is(name, "s"))
        return CELL_SHARED_STRING;
    if (text_is(name, "n"))
        return CELL_NUMBER;
    if (text_is(name, "b"))
        return CELL_BOOLEAN;
    return text_is(name, "d") ? CELL_ISO_DATE : CELL_OWN_STRING;
}

static void start_cell(struct reading *reading, const char **attributes)
{
    const struct list *formats = &reading->workbook->formats;
    size_t style = 0;

    reading->type = CELL_NUMBER;
    for (; *attributes != NULL; attributes += 2) {
        if (text_is(attributes[0], "r"))
            reading->column = column_of(attributes[1]);
        else if (text_is(attributes[0], "t"))
            reading->type = type_of(attributes[1]);
        else if (text_is(attributes[0], "s"))
            style = strtoul(attributes[1], NULL, 10);
    }
    reading->format = style < formats->count ? formats->items[style] : NUMBER_FORMAT_GENERAL;
    reading->has_formula = false;
    reading->text.size = 0;
}

/* A workbook writes a character that XML does not allow as _x000D_, and may do so for any other. */
static const char *unescape(struct arena *arena, const char *text)
{
    struct buf out = buf_in(arena);

    if (strstr(text, "_x") == NULL)
        return text;

    while (*text != '\0') {
        bool is_escape = text_starts_with(text, "_x") &&
                         strspn(text + 2, "0123456789abcdefABCDEF") == 4 && text[6] == '_';
        gunichar character = is_escape ? (gunichar)strtoul(text + 2, NULL, 16) : 0;
        char bytes[ESCAPE_SIZE];

        if (character != 0 && g_unichar_validate(character)) {
            buf_add(&out, (struct slice){ bytes, (size_t)g_unichar_to_utf8(character, bytes) });
            text += ESCAPE_SIZE;
        } else {
            buf_add_char(&out, *text++);
        }
    }
    return buf_text(&out);
}

static const char *shown_text(struct reading *reading)
{
    struct arena *arena = reading->row.cells.arena;
    struct workbook *workbook = reading->workbook;
    struct cell_text *text = &reading->text;
    int64_t index = -1;

    if (text->size == 0)
        return reading->has_formula && reading->type == CELL_NUMBER ? SHEET_NOT_CALCULATED : "";

    /* Such writers store 0 in place of the result. */
    if (workbook->is_uncalculated && reading->has_formula && text->size == 1 &&
        text->bytes[0] == '0')
        return SHEET_NOT_CALCULATED;
    if (reading->type == CELL_SHARED_STRING) {
        bool is_number = text_to_int(text_trim((struct slice){ text->bytes, text->size }), &index);

        shared_strings_get(workbook->strings, is_number ? index : -1, text, reading->err);
    }
    text->bytes[text->size] = '\0';

    switch (reading->type) {
    case CELL_NUMBER:
        return number_format(arena, text->bytes, reading->format, workbook->counts_from_1904);
    case CELL_ISO_DATE:
        return number_format_iso_date(arena, text->bytes, reading->format);
    case CELL_BOOLEAN:
        return text_is(text->bytes, "0") ? "FALSE" : "TRUE";
    default:
        return unescape(arena, text->bytes);
    }
}

static void end_cell(struct reading *reading)
{
    struct list *cells = &reading->row.cells;
    const char *shown = shown_text(reading);
    size_t column = reading->column++;

    if (reading->err->rc != RC_OK)
        return;

    struct slice cell = sheet_trim(slice_of(shown));

    reading->text.size = 0;
    reading->row_size += strlen(shown);
    reading->total_size += strlen(shown) + (cell.size == 0 ? 0 : column);
    if (reading->row_size > SHEET_MAX_ROW_SIZE || reading->total_size > XLSX_MAX_UNPACKED_SIZE ||
        (cell.size > 0 && column >= MAX_COLUMNS)) {
        err_set(reading->err, RC_TOO_LARGE,
                "at line %" PRId64 ", the sheet exceeds the limit of 1,000 columns, of 1 MB in a "
                "row or of 1 GB in all",
                reading->row.line);
    } else if (cell.size > 0 && column < cells->count) {
        xlsx_refuse_damage(reading->err);
    } else if (cell.size > 0) {
        while (cells->count < column)
            list_append(cells, "");
        list_append(cells, arena_text(cells->arena, cell));
    }
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct reading *reading = context;

    if (text_is(name, "c"))
        start_cell(reading, attributes);
    else if (text_is(name, "row"))
        start_row(reading, attributes);
    else if (text_is(name, "f"))
        reading->has_formula = true;
    else
        cell_text_note_element(&reading->text, name, true);
}

static void on_end(void *context, const char *name)
{
    struct reading *reading = context;

    if (text_is(name, "c"))
        end_cell(reading);
    else if (text_is(name, "row"))
        end_row(reading);
    else
        cell_text_note_element(&reading->text, name, false);
}

static void on_text(void *context, struct slice piece)
{
    struct reading *reading = context;

    cell_text_add(&reading->text, piece, reading->err);
}

enum rc xlsx_read_sheet(struct workbook *workbook, size_t index, sheet_visit visit, void *context,
                        struct err *err)
{
    static const struct xml_handler handler = { on_start, on_end, on_text };
    struct reading *reading = g_new0(struct reading, 1);

    reading->workbook = workbook;
    reading->visit = visit;
    reading->context = context;
    reading->err = err;
    reading->row.cells = list_in(arena_new());

    enum rc rc = package_read(workbook->package, list_at(&workbook->sheet_paths, index), &handler,
                              reading, err);

    arena_free(reading->row.cells.arena);
    g_free(reading);
    return rc;
}
