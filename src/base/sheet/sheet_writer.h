/* sheet_writer.h - writes rows of text to a temporary file, as CSV or as .xlsx, in constant memory.
 * No cell can become a formula. One thread at a time. */
#ifndef BASE_SHEET_SHEET_WRITER_H
#define BASE_SHEET_SHEET_WRITER_H

#include "base/error.h"
#include "base/list.h"

#define XLSX_CONTENT_TYPE "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

struct sheet_writer;

/* Returns NULL after an error. */
struct sheet_writer *sheet_writer_new(bool is_xlsx, struct err *err);

/* The first row is the header. The list's arena is used for scratch. */
void sheet_writer_add(struct sheet_writer *writer, const struct list *cells);

/* Frees the writer. Returns a descriptor of the file, which has no name, or -1 after an error. */
int sheet_writer_finish(struct sheet_writer *writer, struct err *err);

#endif
