/* sheet_file.h - reads a CSV file that a command names. Main thread only. */
#ifndef CLI_COMMON_SHEET_FILE_H
#define CLI_COMMON_SHEET_FILE_H

#include "base/sheet/sheet.h"

/* `path` may be "-", for standard input. `encoding` is the argument of --encoding, a name that
 * iconv knows, or NULL for UTF-8. Errors leave it to the caller to name the file. */
MUST_USE enum rc sheet_file_read(const char *path, const char *encoding, sheet_visit visit,
                                 void *context, struct err *err);

/* Reads the whole of a small file, and converts it from `encoding` if that is not NULL. */
MUST_USE enum rc sheet_file_load(struct arena *arena, const char *path, const char *encoding,
                                 struct slice *contents, struct err *err);

/* Print this after an error whose code is SHEET_NOT_UTF8. */
#define SHEET_ENCODING_HINT                                                                    \
    "For CSV from Excel or WPS on Chinese Windows, add --encoding gbk; for \"Unicode Text\", " \
    "--encoding utf-16. A workbook must first be saved as CSV"

#endif
