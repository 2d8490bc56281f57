/* snapshot.h - the SQLite driver's db_snapshot. Private to db/. */
#ifndef DB_SQLITE_SNAPSHOT_H
#define DB_SQLITE_SNAPSHOT_H

#include <sqlite3.h>

#include "base/arena.h"
#include "base/error.h"

MUST_USE enum rc sqlite_snapshot(sqlite3 *source, int *fd, struct err *err);

#endif
