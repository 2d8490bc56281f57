/* recovery.h - makes sure that what a crash has left in a SQLite file's log is on disk. One thread
 * at a time.
 *
 * SQLite recovers each commit that it can read, but reading does not show that a commit is on disk.
 * A process may have died before its sync. After a failed sync, Linux even keeps showing pages that
 * it will never write, and a power cut would then lose them and all that follows them in the log.
 */
#ifndef DB_SQLITE_RECOVERY_H
#define DB_SQLITE_RECOVERY_H

#include <sqlite3.h>

/* Runs `setup` on a connection that has just been opened, and then writes and syncs the log again,
 * if there is one. Returns SQLite's result. */
int sqlite_recover(sqlite3 *sqlite, const char *setup);

#endif
