/* spreadsheet.h - reads the rows of a CSV file or of an .xlsx workbook, whichever the bytes are.
 * One thread at a time.
 *
 * It holds one row at a time. A workbook's cell has the text that a person sees in it. */
#ifndef BASE_SHEET_SPREADSHEET_H
#define BASE_SHEET_SPREADSHEET_H

#include "base/sheet/sheet.h"

#define SPREADSHEET_SAMPLE_ROWS 20

/* This is the `code` of the error for a workbook that has several sheets which fit. */
#define SPREADSHEET_SHEET_NEEDED "sheet_needed"

struct byte_source {
    int64_t size;

    /* Copies at least one of the bytes from `offset` on, or returns 0 if that fails. */
    size_t (*read)(void *context, int64_t offset, char *into, size_t size);
    void *context;
};

/* The source borrows the slice. */
struct byte_source byte_source_of(struct slice *bytes);

struct spreadsheet;

/* `encoding` is a name that iconv knows, or NULL for UTF-8. It applies only to CSV. Returns NULL
 * after an error. NULL may be freed. */
struct spreadsheet *spreadsheet_open(struct byte_source source, const char *encoding,
                                     struct err *err);
void spreadsheet_free(struct spreadsheet *spreadsheet);

/* Returns the names of a workbook's visible sheets. For a CSV file, the list is empty. */
const struct list *spreadsheet_names(const struct spreadsheet *spreadsheet);

/* Says whether a sheet has what the caller is looking for, from its first visible rows. */
typedef bool sheet_test(void *context, const struct list *sample);

/* Chooses the sheet that is called `name`. If that is NULL, it takes the only one that fits, or the
 * first if none does. */
MUST_USE enum rc spreadsheet_choose(struct spreadsheet *spreadsheet, const char *name,
                                    sheet_test *fits, void *context, struct err *err);

/* Returns the name of the chosen sheet, or NULL for a CSV file. */
const char *spreadsheet_chosen(const struct spreadsheet *spreadsheet);

/* These two read the chosen sheet from its start. The first appends copies of its first visible
 * rows to `sample`. */
MUST_USE enum rc spreadsheet_sample(struct spreadsheet *spreadsheet, struct list *sample,
                                    struct err *err);
MUST_USE enum rc spreadsheet_read(struct spreadsheet *spreadsheet, sheet_visit visit, void *context,
                                  struct err *err);

#endif
