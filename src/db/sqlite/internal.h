/* internal.h - what the files of the SQLite driver share. One thread at a time. */
#ifndef DB_SQLITE_INTERNAL_H
#define DB_SQLITE_INTERNAL_H

#include <sqlite3.h>

#include "db/internal.h"

#define FILE_MODE 0600

struct sqlite_session {
    sqlite3 *sqlite;
    int lock_fd;
};

/* Steps a prepared COMMIT with fewer system calls. SQLite writes each page to its log with two
 * calls, for a header of 24 bytes and for the page, and this buffers them. The connection must have
 * `synchronous = FULL`, as the sync flushes the last pages before any reader can see them. */
int sqlite_step_commit(sqlite3_stmt *commit);

/* This is the SQLite driver's db_snapshot. */
MUST_USE enum rc sqlite_snapshot(struct db *db, int *fd, struct err *err);

#endif
