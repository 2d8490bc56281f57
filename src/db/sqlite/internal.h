/* internal.h - what the files of the SQLite driver share. One thread at a time. */
#ifndef DB_SQLITE_INTERNAL_H
#define DB_SQLITE_INTERNAL_H

#include <glib.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>

#include "db/internal.h"

#define FILE_MODE 0600

struct sqlite_records {
    const struct db_table *table;
    const struct list *list;
};

/* Only checkpoint.c uses its members. */
struct checkpointer {
    sqlite3 *sqlite; /* the thread's connection */
    pthread_t thread;
    bool has_thread;
    atomic_bool has_ended;
    int pass_count;   /* of the thread, since the log restarted */
    int copied_pages; /* the result of its last pass */
};

struct prefetcher {
    sqlite3_io_methods methods; /* first, because a file points at these */
    const sqlite3_io_methods *usual_methods;
    int fd;
    bool is_on; /* set it only while a SELECT runs */
};

struct sqlite_session {
    sqlite3 *sqlite;
    struct sqlite_records records;    /* set it before a statement that reads RECORDS_TABLE */
    struct checkpointer checkpointer; /* only a writer uses these two */
    struct prefetcher prefetcher;
    int lock_fd;
    struct page_tracker *tracker; /* NULL unless a backup follows this writer */
};

/* Returns the VFS for a store's connections, which buffers the writes to the log. A writer must
 * have `synchronous = FULL`, as the sync flushes a commit's last pages before any reader can see
 * them. */
const char *sqlite_vfs_name(void);

/* records.c shows the session's `records` as this table. Its columns go by position. */
#define RECORDS_TABLE "bida_records_to_write"

void sqlite_records_register(struct sqlite_session *session);

/* Appends the names of the first `count` columns of RECORDS_TABLE. */
void sqlite_records_list_columns(struct buf *sql, size_t count);

/* While the prefetcher is on, a query that needs a page from the disk fails with this. Unlike an
 * I/O error, it does not end the transaction. */
#define PAGE_IS_NOT_CACHED SQLITE_NOTFOUND

/* `fd` is any descriptor of the main file. The prefetcher must outlive the connection. */
void prefetcher_attach(struct prefetcher *prefetcher, sqlite3 *sqlite, int fd);

/* Open it after the writer, and close it before. Opening returns SQLite's result. */
int checkpointer_open(struct checkpointer *checkpointer, const char *path);
void checkpointer_close(struct checkpointer *checkpointer);

/* Call it after each commit that has written. It starts or makes a checkpoint if one is due. */
void checkpointer_note_commit(struct db *db, int logged_pages);

/* Ends the process if `code` is that of a failed sync. The kernel may have dropped the pages, so a
 * later sync that succeeds would prove nothing. The next start recovers from the log. */
void sqlite_stop_if_sync_failed(const struct db *db, int code);

/* These two keep a writer's tracker up to date, if it has one. Call the first after each commit,
 * and the second as each transaction begins. Only a commit restarts the log, so no frame is missed.
 */
void sqlite_track_commit(struct db *db);
void sqlite_track_log(struct db *db);

/* This is the SQLite driver's db_snapshot. */
MUST_USE enum rc sqlite_snapshot(struct db *db, int *fd, struct err *err);

#endif
