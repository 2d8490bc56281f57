/* internal.h - what the files of the SQLite driver share. One thread at a time. */
#ifndef DB_SQLITE_INTERNAL_H
#define DB_SQLITE_INTERNAL_H

#include <sqlite3.h>

#include "db/internal.h"

#define FILE_MODE 0600

struct sqlite_session {
    sqlite3 *sqlite;
    int lock_fd;
    struct page_tracker *tracker; /* NULL unless a backup follows this writer */
};

/* Returns the VFS for a store's connections, which buffers the writes to the log. A writer must
 * have `synchronous = FULL`, as the sync flushes a commit's last pages before any reader can see
 * them. */
const char *sqlite_vfs_name(void);

/* These two keep a writer's tracker up to date, if it has one. Call the first after each commit,
 * and the second as each transaction begins. Only a commit restarts the log, so no frame is missed.
 */
void sqlite_track_commit(struct db *db);
void sqlite_track_log(struct db *db);

/* This is the SQLite driver's db_snapshot. */
MUST_USE enum rc sqlite_snapshot(struct db *db, int *fd, struct err *err);

#endif
