/* Copies the log into the main file, mostly on a thread of its own, so that commits go on
 * meanwhile. The log can restart only once all of it is copied, so the writer itself copies the
 * last pages.
 *
 * SQLite before 3.51.3 can lose commits if the log restarts just as a checkpoint begins. That
 * cannot happen here: the thread starts only while the log has pages that are not copied, and only
 * one checkpoint runs at a time. See sqlite.org/wal.html#walresetbug. */
#include <unistd.h>

#include "base/os/log.h"
#include "base/os/thread.h"
#include "db/sqlite/internal.h"

#define FIRST_CHECKPOINT_PAGES 4000

/* The writer takes about a millisecond to copy this many. */
#define FEW_PAGES 256

/* Each pass copies what was committed during the one before, and is usually much shorter. */
#define MOST_BACKGROUND_PASSES 3

/* With a log of this size, the writer waits for the other thread and then copies the rest. */
#define MOST_PAGES 12000

void sqlite_stop_if_sync_failed(const struct db *db, int code)
{
    if (code == SQLITE_IOERR_FSYNC) {
        log_line(LOG_ERROR, "stopping: the disk failed to sync the store %s", db->name);
        _exit(1);
    }
}

/* Returns how many pages of the log are now in the main file, or -1. After any failure but that of
 * a sync, the pages are still in the log for the next try. */
static int copy_log(const struct db *db, sqlite3 *sqlite)
{
    int copied = -1;

    if (sqlite3_wal_checkpoint_v2(sqlite, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, &copied) !=
        SQLITE_OK)
        sqlite_stop_if_sync_failed(db, sqlite3_extended_errcode(sqlite));
    return copied;
}

/* SQLite does not sync the main file if the log has grown meanwhile. The writer would have to. */
static void sync_main_file(const struct db *db, sqlite3 *sqlite)
{
    sqlite3_file *file = NULL;

    sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    sqlite_stop_if_sync_failed(db, file->pMethods->xSync(file, SQLITE_SYNC_NORMAL));
}

static void *copy_in_background(void *context)
{
    const struct db *db = context;
    struct checkpointer *checkpointer = &((struct sqlite_session *)db->session)->checkpointer;

    checkpointer->copied_pages = copy_log(db, checkpointer->sqlite);
    sync_main_file(db, checkpointer->sqlite);
    checkpointer->has_ended = true;
    return NULL;
}

static void await_thread(struct checkpointer *checkpointer)
{
    if (checkpointer->has_thread)
        pthread_join(checkpointer->thread, NULL);
    checkpointer->has_thread = false;
}

static void start_thread(struct db *db, struct checkpointer *checkpointer)
{
    checkpointer->pass_count++;
    checkpointer->has_ended = false;
    checkpointer->has_thread = true;
    checkpointer->thread = thread_start("bida-checkpoint", copy_in_background, db);
}

int checkpointer_open(struct checkpointer *checkpointer, const char *path)
{
    int result = sqlite3_open_v2(path, &checkpointer->sqlite,
                                 SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE, sqlite_vfs_name());

    /* A connection finds the log at its first read. Only the writer's close may end the log. */
    if (result == SQLITE_OK) {
        sqlite3_db_config(checkpointer->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true, NULL);
        result = sqlite3_exec(checkpointer->sqlite,
                              "PRAGMA synchronous = FULL; PRAGMA schema_version", NULL, NULL, NULL);
    }
    return result;
}

void checkpointer_close(struct checkpointer *checkpointer)
{
    await_thread(checkpointer);
    sqlite3_close(checkpointer->sqlite);
}

void checkpointer_note_commit(struct db *db, int logged_pages)
{
    struct sqlite_session *session = db->session;
    struct checkpointer *checkpointer = &session->checkpointer;

    if (logged_pages < FIRST_CHECKPOINT_PAGES) {
        checkpointer->pass_count = 0;
        return;
    }
    if (checkpointer->has_thread && !checkpointer->has_ended && logged_pages < MOST_PAGES)
        return;
    await_thread(checkpointer);

    /* The last pass may have copied this commit too. The log may then restart at any moment. */
    int uncopied = logged_pages - (checkpointer->pass_count == 0 ? 0 : checkpointer->copied_pages);

    if (uncopied > FEW_PAGES && checkpointer->pass_count < MOST_BACKGROUND_PASSES &&
        logged_pages < MOST_PAGES)
        start_thread(db, checkpointer);
    else if (copy_log(db, session->sqlite) == logged_pages)
        checkpointer->pass_count = 0;
}
