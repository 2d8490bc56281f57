#include "base/sheet/sheet.h"

#include <csv.h>
#include <ctype.h>
#include <glib.h>

#include "base/text/text.h"

#define SAMPLED_LINES 20

/* A spreadsheet may run a cell that starts with one of the first four. */
#define ESCAPED_STARTS "=+-@'"

/* libcsv grows its buffer by this much each time. Its default of 128 bytes takes quadratic time. */
#define BUFFER_STEP (64 * KIB)

struct sheet {
    struct csv_parser parser;
    sheet_visit visit;
    void *context;
    struct err err; /* libcsv's callbacks cannot return one */

    bool has_begun;
    int64_t line;
    bool is_after_return; /* so a line feed belongs to the same line ending */
    struct sheet_row row;
    size_t row_size;
};

static void start_row(struct sheet *sheet)
{
    arena_free(sheet->row.cells.arena);
    sheet->row = (struct sheet_row){ .line = sheet->line, .cells = list_in(arena_new()) };
    sheet->row_size = 0;
}

struct sheet *sheet_new(sheet_visit visit, void *context)
{
    struct sheet *sheet = g_new0(struct sheet, 1);

    REQUIRE(csv_init(&sheet->parser, CSV_REPALL_NL | CSV_APPEND_NULL) == 0);
    csv_set_blk_size(&sheet->parser, BUFFER_STEP);
    sheet->visit = visit;
    sheet->context = context;
    sheet->line = 1;
    start_row(sheet);
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    csv_free(&sheet->parser);
    arena_free(sheet->row.cells.arena);
    g_free(sheet);
}

/* Returns how many of the first lines have the separator outside quotes. */
static int lines_with(struct slice text, char separator)
{
    bool is_quoted = false;
    bool line_has_it = false;
    int lines = 0;
    int count = 0;

    for (size_t i = 0; i < text.size && lines < SAMPLED_LINES; i++) {
        char c = text.data[i];

        if (c == '"') {
            is_quoted = !is_quoted;
        } else if (c == '\n' || c == '\r') {
            lines += i > 0 && !g_ascii_isspace(text.data[i - 1]) ? 1 : 0;
            line_has_it = false;
            is_quoted = false;
        } else if (c == separator && !is_quoted && !line_has_it) {
            line_has_it = true;
            count++;
        }
    }
    return count;
}

/* In a tie, the separator that is rarer inside a cell wins: "1,50" and "Li, Ming" are common. */
static char choose_separator(struct slice text)
{
    char best = '\t';

    for (const char *candidate = ";,|"; *candidate != '\0'; candidate++) {
        if (lines_with(text, *candidate) > lines_with(text, best))
            best = *candidate;
    }
    return lines_with(text, best) > 0 ? best : ',';
}

struct slice sheet_trim(struct slice text)
{
    const char *start = text.data;
    const char *end = text.data + text.size;

    while (start < end && g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (start < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return slice_between(start, end);
}

/* Exports write ="007" so that Excel does not take a cell for a number. */
static struct slice unwrap_formula(struct slice cell)
{
    if (cell.size > 2 && text_starts_with(cell.data, "=\"") && cell.data[cell.size - 1] == '"')
        return slice_between(cell.data + 2, cell.data + cell.size - 1);
    return cell;
}

static int64_t count_of(struct slice text, char sought)
{
    int64_t count = 0;

    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == sought ? 1 : 0;
    return count;
}

static void refuse_open_quote(struct sheet *sheet)
{
    err_set(&sheet->err, RC_INVALID, "line %" PRId64 " has a quote (\") that is not closed",
            sheet->line);
}

static void refuse_long_row(struct sheet *sheet)
{
    err_set(&sheet->err, RC_TOO_LARGE,
            "the row at line %" PRId64
            " exceeds the limit of 1 MB; look for a quote (\") that is not closed",
            sheet->row.line);
}

static void take_cell(void *bytes, size_t size, void *context)
{
    struct sheet *sheet = context;
    struct slice cell = { bytes, size };
    int64_t breaks = max_i64(count_of(cell, '\n'), count_of(cell, '\r'));

    if (sheet->err.rc != RC_OK)
        return;
    sheet->row_size += size + 1;
    sheet->is_after_return = false;

    if (!g_utf8_validate_len(cell.data, cell.size, NULL)) {
        err_coded(&sheet->err, RC_INVALID, SHEET_NOT_UTF8, "line %" PRId64 " is not UTF-8 text",
                  sheet->line);
    } else if (breaks > 0 && count_of(cell, '"') % 2 == 1) {
        refuse_open_quote(sheet); /* the cell has run on to the next quoted cell */
    } else if (sheet->row_size > SHEET_MAX_ROW_SIZE) {
        refuse_long_row(sheet);
    } else {
        cell = unwrap_formula(sheet_trim(cell));
        list_append(&sheet->row.cells, arena_text(sheet->row.cells.arena, cell));
        sheet->line += breaks;
    }
}

static void take_row(int ending, void *context)
{
    struct sheet *sheet = context;
    struct list *cells = &sheet->row.cells;

    if (sheet->err.rc != RC_OK)
        return;
    sheet->row.width = cells->count;
    sheet->row.separator = (char)csv_get_delim(&sheet->parser);
    while (cells->count > 0 && *sheet_cell(&sheet->row, cells->count - 1) == '\0')
        list_pop(cells);
    if (cells->count > 0)
        sheet->visit(sheet->context, &sheet->row, &sheet->err);

    if (ending != '\n' || !sheet->is_after_return)
        sheet->line++;
    sheet->is_after_return = ending == '\r';
    start_row(sheet);
}

enum rc sheet_feed(struct sheet *sheet, struct slice piece, struct err *err)
{
    size_t mark_size = strlen(SHEET_BYTE_ORDER_MARK);

    if (!sheet->has_begun) {
        if (piece.size >= mark_size && memcmp(piece.data, SHEET_BYTE_ORDER_MARK, mark_size) == 0)
            piece = slice_between(piece.data + mark_size, piece.data + piece.size);
        csv_set_delim(&sheet->parser, (unsigned char)choose_separator(piece));
        sheet->has_begun = true;
    }

    size_t taken = csv_parse(&sheet->parser, piece.data, piece.size, take_cell, take_row, sheet);

    REQUIRE(taken == piece.size); /* outside strict mode, only a lack of memory stops it */
    if (sheet->err.rc == RC_OK && csv_get_buffer_size(&sheet->parser) > 2 * SHEET_MAX_ROW_SIZE)
        refuse_long_row(sheet);
    *err = sheet->err;
    return err->rc;
}

enum rc sheet_finish(struct sheet *sheet, struct err *err)
{
    csv_set_opts(&sheet->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    if (csv_fini(&sheet->parser, take_cell, take_row, sheet) != 0)
        refuse_open_quote(sheet);
    *err = sheet->err;
    return err->rc;
}

int64_t sheet_line(const struct sheet *sheet)
{
    return sheet->line;
}

const char *sheet_cell(const struct sheet_row *row, size_t column)
{
    return column < row->cells.count ? list_at(&row->cells, column) : "";
}

const char *sheet_unescaped_cell(const struct sheet_row *row, size_t column)
{
    const char *cell = sheet_cell(row, column);
    bool is_escaped = cell[0] == '\'' && cell[1] != '\0' &&
                      (strchr(ESCAPED_STARTS, cell[1]) != NULL || g_ascii_isdigit(cell[1]));

    return is_escaped ? cell + 1 : cell;
}

struct sheet_row *sheet_copy_row(struct arena *arena, const struct sheet_row *row)
{
    struct sheet_row *copy = arena_alloc(arena, sizeof *copy);

    *copy = *row;
    copy->cells = list_in(arena);
    LIST_EACH (const char, cell, &row->cells)
        list_append(&copy->cells, arena_strdup(arena, cell));
    return copy;
}

const char *sheet_cell_problem(const char *cell)
{
    static const char *const errors[] = {
        "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", NULL,
    };
    const char *exponent = cell + strspn(cell, "0123456789.,");

    if (text_is(cell, SHEET_NOT_CALCULATED))
        return "is a formula that has no result yet; open the file in a spreadsheet, and save it";
    if (*cell == '#' && g_strv_contains(errors, cell))
        return "is a spreadsheet formula error";
    if (exponent > cell && text_starts_with(exponent, "E+") && g_ascii_isdigit(exponent[2]))
        return "is in scientific notation, and may have lost digits; format the column as text";
    return NULL;
}

/* Returns the letters and digits of `name`, in one case and width. Free it with g_free. */
static char *normalize_header(const char *name)
{
    char *narrow = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    GString *normalized = g_string_new(NULL);

    for (const char *at = narrow; at != NULL && *at != '\0'; at = g_utf8_next_char(at)) {
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(normalized, g_unichar_tolower(g_utf8_get_char(at)));
    }
    g_free(narrow);
    return g_string_free(normalized, FALSE);
}

bool sheet_header_is(const char *header, const char *name)
{
    char *found = normalize_header(header);
    char *sought = normalize_header(name);
    bool is_same = *found != '\0' && strcmp(found, sought) == 0;

    g_free(found);
    g_free(sought);
    return is_same;
}

bool sheet_header_is_among(const char *header, const char *const *names)
{
    for (; names != NULL && *names != NULL; names++) {
        if (sheet_header_is(header, *names))
            return true;
    }
    return false;
}

void sheet_put_cell(struct buf *out, const char *text)
{
    bool is_formula = *text != '\0' && strchr(ESCAPED_STARTS, *text) != NULL;
    bool would_lose_zeros = text[0] == '0' && isdigit((unsigned char)text[1]);

    if (!is_formula && !would_lose_zeros && strpbrk(text, ",;|\t\"\r\n") == NULL) {
        buf_printf(out, "%s,", text);
        return;
    }
    buf_printf(out, "\"%s%s\",", is_formula || would_lose_zeros ? "'" : "",
               text_replace(out->arena, text, "\"", "\"\""));
}
