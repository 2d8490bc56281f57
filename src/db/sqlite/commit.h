/* commit.h - a commit in few system calls. Private to db/.
 *
 * SQLite writes each page to its log with two calls: a header of 24 bytes, then the page. For as
 * long as a commit takes, this stands between SQLite and the log's file, and joins them. */
#ifndef DB_SQLITE_COMMIT_H
#define DB_SQLITE_COMMIT_H

#include <sqlite3.h>

/* As sqlite3_step, for a prepared COMMIT. The connection must have `synchronous = FULL`: it is the
 * sync that sends the last pages on, before SQLite shows them to any reader. */
int sqlite_step_commit(sqlite3_stmt *commit);

#endif
