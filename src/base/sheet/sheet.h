/* sheet.h - reads and writes CSV files as spreadsheets do. One thread at a time.
 *
 * It takes UTF-8 with or without a byte order mark, any line ending, and commas, semicolons, tabs
 * or bars between the cells. It holds one row at a time. */
#ifndef BASE_SHEET_SHEET_H
#define BASE_SHEET_SHEET_H

#include "base/buf.h"
#include "base/error.h"
#include "base/list.h"

#define SHEET_MAX_ROW_SIZE MIB
#define SHEET_MAX_NAME 255 /* of a sheet, a header or an encoding */
#define SHEET_CONTENT_TYPE "text/csv; charset=utf-8"
#define SHEET_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* This is the `code` of the error for text that is not UTF-8. */
#define SHEET_NOT_UTF8 "not_utf8"

/* A cell has this if its formula has never been calculated, as in some programs' exports. */
#define SHEET_NOT_CALCULATED "#FORMULA!"

struct sheet_row {
    int64_t line;      /* where it starts, from 1 */
    struct list cells; /* trimmed strings; the last one is never empty */
    size_t width;      /* the number of cells, with the empty ones at the end */
    char separator;    /* 0 in a workbook */
    bool is_hidden;    /* by hand, or by a workbook's filter */
};

/* It is called for each row that is not empty. The row and its arena last only for the call. */
typedef enum rc (*sheet_visit)(void *context, const struct sheet_row *row, struct err *err);

struct sheet;

struct sheet *sheet_new(sheet_visit visit, void *context);
void sheet_free(struct sheet *sheet);

/* Takes the next piece of the file. The first piece decides the separator, so it should hold the
 * first few rows. After an error, which names its line, only sheet_free may follow. */
MUST_USE enum rc sheet_feed(struct sheet *sheet, struct slice piece, struct err *err);
MUST_USE enum rc sheet_finish(struct sheet *sheet, struct err *err);

/* Returns the number of the line that is being read. */
int64_t sheet_line(const struct sheet *sheet);

/* Returns "" for a column past the end of the row. */
const char *sheet_cell(const struct sheet_row *row, size_t column);

/* Returns the cell without the apostrophe that sheet_put_cell may have added. */
const char *sheet_unescaped_cell(const struct sheet_row *row, size_t column);

/* Returns UTF-8 text without any kind of space around it. */
struct slice sheet_trim(struct slice text);

struct sheet_row *sheet_copy_row(struct arena *arena, const struct sheet_row *row);

/* Says how a spreadsheet has damaged the cell's value, as with #N/A. Returns NULL if it has not. */
const char *sheet_cell_problem(const char *cell);

/* `names` ends with NULL, or is NULL. */
bool sheet_header_is_among(const char *header, const char *const *names);

/* Compares a header with `name`, ignoring letter case, width, spaces and punctuation. */
bool sheet_header_is(const char *header, const char *name);

/* Appends a cell and a comma. An apostrophe keeps it from being taken for a formula or a number. */
void sheet_put_cell(struct buf *out, const char *text);

#endif
