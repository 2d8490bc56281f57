/* internal.h - what the files of this folder give each other. */
#ifndef DB_SQLITE_INTERNAL_H
#define DB_SQLITE_INTERNAL_H

#include <sqlite3.h>

#include "db/internal.h"

#define FILE_MODE 0600

struct sqlite_session {
    sqlite3 *sqlite;
    int lock_fd;
};

/* commit.c: a commit in few system calls. Private to db/.
 *
 * SQLite writes each page to its log with two calls: a header of 24 bytes, then the page. For as
 * long as a commit takes, this stands between SQLite and the log's file, and joins them. */

/* As sqlite3_step, for a prepared COMMIT. The connection must have `synchronous = FULL`: it is the
 * sync that sends the last pages on, before SQLite shows them to any reader. */
int sqlite_step_commit(sqlite3_stmt *commit);

/* snapshot.c: the SQLite driver's db_snapshot. */
MUST_USE enum rc sqlite_snapshot(struct db *db, int *fd, struct err *err);

#endif
