/* sheet_file.h - sends a spreadsheet that a command names to the server. Main thread only. */
#ifndef CLI_COMMON_SHEET_FILE_H
#define CLI_COMMON_SHEET_FILE_H

#include "base/error.h"
#include "base/os/command.h"

/* Posts the file, which may be "-" for standard input. Each of `options` that was given goes into
 * the query. That list ends with NULL. */
MUST_USE enum rc sheet_file_post(const struct invocation *call, const char *file, const char *path,
                                 const char *const *options, struct slice *reply, struct err *err);

/* Returns what to add to an error with this code, so that it names the option that helps. */
const char *sheet_file_hint(const char *code);

#endif
