/* sheet_file.h - reads a CSV file that a command names. Main thread only. */
#ifndef CLI_SHEET_FILE_H
#define CLI_SHEET_FILE_H

#include "base/sheet.h"

/* `path` may be "-", for standard input. `encoding` is the argument of --encoding, a name that
 * iconv knows, or NULL for UTF-8. Errors leave it to the caller to name the file. */
MUST_USE enum rc sheet_file_read(const char *path, const char *encoding, sheet_visit visit,
                                 void *context, struct err *err);

#endif
