#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "db/sqlite/internal.h"

#define ALL_PAGES (-1)

/* A server that starts on the copy then knows that time has been lost; migrations/restore_mark.h.
 */
static int mark_as_backup(sqlite3 *copy, int64_t date_ms)
{
    char *sql = sqlite3_mprintf("REPLACE INTO bida_restores (id, lost_from) VALUES (1, %lld)",
                                (sqlite3_int64)date_ms);
    int result = sqlite3_exec(copy, sql, NULL, NULL, NULL);

    sqlite3_free(sql);

    /* The copy has no log of its own, so the row must reach the file. */
    return result == SQLITE_OK ? sqlite3_wal_checkpoint(copy, NULL) : result;
}

/* It copies in one step, because SQLite would start again after each commit between two steps. */
static int copy_pages(sqlite3 *source, const char *path)
{
    int64_t date_ms = clock_wall_ms();
    sqlite3 *target = NULL;
    int result = sqlite3_open_v2(path, &target, SQLITE_OPEN_READWRITE, NULL);

    /* The copy is sent and then deleted, so it needs no journal and no sync. */
    if (result == SQLITE_OK)
        result = sqlite3_exec(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL,
                              NULL, NULL);
    if (result == SQLITE_OK) {
        sqlite3_backup *backup = sqlite3_backup_init(target, "main", source, "main");

        result = backup == NULL ? sqlite3_errcode(target) : sqlite3_backup_step(backup, ALL_PAGES);
        sqlite3_backup_finish(backup);
    }
    if (result == SQLITE_DONE)
        result = mark_as_backup(target, date_ms);
    sqlite3_close(target);
    return result;
}

/* The copy is made beside the store, because /tmp is often in memory. It always has the same name,
 * so crashes leave at most one file behind. */
enum rc sqlite_snapshot(struct db *db, int *fd, struct err *err)
{
    sqlite3 *source = ((struct sqlite_session *)db->session)->sqlite;
    struct arena *arena = arena_new();
    const char *path = arena_printf(arena, "%s-snapshot", sqlite3_db_filename(source, "main"));

    unlink(path);
    *fd = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

    const char *fault = *fd < 0 ? strerror(errno) : NULL;
    int result = fault == NULL ? copy_pages(source, path) : SQLITE_OK;

    if (result != SQLITE_OK) {
        fault = sqlite3_errstr(result);
        close(*fd);
    }
    unlink(path);
    arena_free(arena);
    return fault == NULL ? RC_OK
                         : err_set(err, RC_UNAVAILABLE,
                                   "cannot write a copy in the store's folder: %s", fault);
}
