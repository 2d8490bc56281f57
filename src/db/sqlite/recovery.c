#include "db/sqlite/recovery.h"

#include "base/base.h"

#define PART_SIZE (32 * KIB)

static int rewrite(sqlite3_file *log)
{
    char bytes[PART_SIZE];
    sqlite3_int64 size = 0;
    int result = log->pMethods->xFileSize(log, &size);

    for (sqlite3_int64 offset = 0; result == SQLITE_OK && offset < size; offset += PART_SIZE) {
        int part = (int)min_i64(size - offset, PART_SIZE);

        result = log->pMethods->xRead(log, bytes, part, offset);
        if (result == SQLITE_OK)
            result = log->pMethods->xWrite(log, bytes, part, offset);
    }
    return result == SQLITE_OK && size > 0 ? log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) : result;
}

/* The write lock keeps other programs from changing the log meanwhile. */
static int rewrite_under_lock(sqlite3 *sqlite)
{
    sqlite3_file *log = NULL;
    int result = sqlite3_exec(sqlite, "BEGIN IMMEDIATE", NULL, NULL, NULL);

    if (result != SQLITE_OK)
        return result;

    sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (log != NULL && log->pMethods != NULL)
        result = rewrite(log);
    sqlite3_exec(sqlite, "ROLLBACK", NULL, NULL, NULL);
    return result;
}

int sqlite_recover(sqlite3 *sqlite, const char *setup)
{
    int result = sqlite3_exec(sqlite, setup, NULL, NULL, NULL);

    if (result == SQLITE_OK)
        result = rewrite_under_lock(sqlite);

    /* Closing would otherwise copy a log that may have holes into the main file. */
    if (result != SQLITE_OK)
        sqlite3_db_config(sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true, NULL);
    return result;
}
