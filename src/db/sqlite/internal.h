/* internal.h - what the files of this folder give each other. */
#ifndef DB_SQLITE_INTERNAL_H
#define DB_SQLITE_INTERNAL_H

#include <sqlite3.h>

#include "base/arena.h"
#include "base/error.h"

/* commit.c: a commit in few system calls. Private to db/.
 *
 * SQLite writes each page to its log with two calls: a header of 24 bytes, then the page. For as
 * long as a commit takes, this stands between SQLite and the log's file, and joins them. */

/* As sqlite3_step, for a prepared COMMIT. The connection must have `synchronous = FULL`: it is the
 * sync that sends the last pages on, before SQLite shows them to any reader. */
int sqlite_step_commit(sqlite3_stmt *commit);

/* snapshot.c: the SQLite driver's db_snapshot. Private to db/. */

MUST_USE enum rc sqlite_snapshot(sqlite3 *source, int *fd, struct err *err);

#endif
