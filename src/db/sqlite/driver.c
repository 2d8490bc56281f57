/* The SQLite driver. A call costs no round trip here, so most lists are written row by row. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/text.h"
#include "db/sqlite/internal.h"
#include "db/sqlite/pages.h"
#include "db/sqlite/recovery.h"

#define SCHEME "sqlite:"

/* FULL syncs the log at each commit. The size limit shrinks the log after a burst. FAST clears
 * erased text from the pages that are being written anyway. */
#define WRITER_SETUP                        \
    "PRAGMA busy_timeout = 2000;"           \
    "PRAGMA journal_mode = WAL;"            \
    "PRAGMA synchronous = FULL;"            \
    "PRAGMA journal_size_limit = 50331648;" \
    "PRAGMA cache_size = -24576;"           \
    "PRAGMA secure_delete = FAST;"          \
    "PRAGMA temp_store = MEMORY;"

#define READER_SETUP              \
    "PRAGMA busy_timeout = 2000;" \
    "PRAGMA temp_store = MEMORY;"

static enum rc parse_url(struct arena *arena, const char *text, struct db_url *url, struct err *err)
{
    const char *path = text + strlen(text_starts_with(text, SCHEME "//") ? SCHEME "//" : SCHEME);

    *url = (struct db_url){ .database = path, .options = list_in(arena), .redacted = text };
    if (*path == '\0' || *path == ':' || text_starts_with(path, "file:"))
        return err_set(err, RC_INVALID, "name the store's file, as in sqlite:data/bida.db");
    return RC_OK;
}

/* This replaces SQLite's automatic checkpoints, which would hide a failed sync. */
static int on_commit(void *db, sqlite3 *sqlite, const char *name, int logged_pages)
{
    (void)sqlite;
    (void)name;
    sqlite_track_commit(db);
    checkpointer_note_commit(db, logged_pages);
    return SQLITE_OK;
}

static void note_failure(struct db *db)
{
    struct sqlite_session *session = db->session;
    int code = sqlite3_extended_errcode(session->sqlite);
    const char *reason = sqlite3_errmsg(session->sqlite);

    sqlite_stop_if_sync_failed(db, code);

    /* The log's index grows only after the commit is synced, so recovery would find the commit. */
    if (db->has_written && (code == SQLITE_IOERR_SHMSIZE || code == SQLITE_IOERR_SHMMAP))
        db_fail(db, RC_OUTCOME_UNKNOWN, "the store's disk failed during a commit, and may be full");

    switch (code & 0xff) {
    case SQLITE_FULL:
        db_fail(db, RC_UNAVAILABLE, "the store's disk is full");
        break;
    case SQLITE_BUSY:
        db_fail(db, RC_UNAVAILABLE, "another program has locked the store");
        break;
    case SQLITE_IOERR:
    case SQLITE_READONLY:
        db_fail(db, RC_UNAVAILABLE, "the store's disk failed: %s (SQLite code %d)", reason, code);
        break;
    default:
        db_fail(db, RC_INTERNAL, "SQLite: %s", reason);
    }
}

/* SQLite's own locks would let two servers take turns, and each would miss the other's jobs. */
static enum rc lock_file(struct db *db, const char *path, struct err *err)
{
    struct sqlite_session *session = db->session;
    bool may_create = db->access != DB_EXPORT;

    if (may_create && file_make_parents(path, err) != RC_OK)
        return err->rc;

    session->lock_fd = open(path, O_RDWR | O_CLOEXEC | (may_create ? O_CREAT : 0), FILE_MODE);
    if (session->lock_fd >= 0 && flock(session->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return RC_OK;
    if (errno == EWOULDBLOCK)
        return err_set(err, RC_UNAVAILABLE, "it is in use by another bida");
    return err_set(err, RC_UNAVAILABLE, "%s", strerror(errno));
}

static enum rc open_store(struct db *db, struct err *err)
{
    struct sqlite_session *session = arena_zalloc(db->arena, sizeof *session);
    bool writes = db->access != DB_READ_ONLY;
    int flags = SQLITE_OPEN_NOMUTEX | (writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);

    session->lock_fd = -1;
    db->session = session;

    if (writes && lock_file(db, db->url.database, err) != RC_OK)
        return err->rc;
    if (sqlite3_open_v2(db->url.database, &session->sqlite, flags, sqlite_vfs_name()) != SQLITE_OK)
        return err_set(err, RC_UNAVAILABLE, "%s", sqlite3_errmsg(session->sqlite));

    const char *setup = writes ? WRITER_SETUP : READER_SETUP;
    int result = writes ? sqlite_recover(session->sqlite, setup)
                        : sqlite3_exec(session->sqlite, setup, NULL, NULL, NULL);

    if (result == SQLITE_OK && writes)
        result = checkpointer_open(&session->checkpointer, db->url.database);
    if (result != SQLITE_OK)
        return err_set(err, RC_UNAVAILABLE, "%s", sqlite3_errstr(result));
    if (writes)
        prefetcher_attach(&session->prefetcher, session->sqlite, session->lock_fd);
    sqlite_records_register(session);
    sqlite3_wal_hook(session->sqlite, on_commit, db);
    return RC_OK;
}

static void close_store(struct db *db)
{
    struct sqlite_session *session = db->session;
    sqlite3_stmt *statement;
    struct err err;

    /* An empty transaction shows the tracker the last commit. */
    if (session->tracker != NULL) {
        db_begin(db);
        session->tracker->has_lost_track |= db_commit(db, &err) != RC_OK;
    }

    checkpointer_close(&session->checkpointer);
    while (session->sqlite != NULL &&
           (statement = sqlite3_next_stmt(session->sqlite, NULL)) != NULL)
        sqlite3_finalize(statement);
    sqlite3_close(session->sqlite);

    /* This comes last, because closing any descriptor of the file drops our SQLite locks on it. */
    if (session->lock_fd >= 0)
        close(session->lock_fd);
}

/* Returns NULL if it fails. */
static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct sqlite_session *session = db->session;
    sqlite3_stmt *statement = map_get(&db->statements, slice_of(sql));

    if (statement != NULL)
        return statement;

    if (sqlite3_prepare_v3(session->sqlite, db_expand(db, sql), -1, SQLITE_PREPARE_PERSISTENT,
                           &statement, NULL) != SQLITE_OK) {
        note_failure(db);
        return NULL;
    }
    map_put(&db->statements, slice_of(sql), statement);
    return statement;
}

static void bind_value(sqlite3_stmt *statement, int position, struct db_value value)
{
    const char *bytes = value.bytes.data;
    int size = (int)value.bytes.size;

    if (value.type == DB_INT)
        sqlite3_bind_int64(statement, position, value.integer);
    else if (value.type == DB_TEXT)
        sqlite3_bind_text(statement, position, bytes, size, SQLITE_STATIC);
    else if (value.type == DB_BYTES)
        sqlite3_bind_blob(statement, position, bytes, size, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, position);
}

static struct db_value read_value(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);

    if (type == SQLITE_NULL)
        return db_text(NULL);
    if (type == SQLITE_INTEGER)
        return db_int(sqlite3_value_int64(value));

    const char *bytes = sqlite3_value_blob(value); /* NULL when empty */

    return db_bytes(
        (struct slice){ bytes == NULL ? "" : bytes, (size_t)sqlite3_value_bytes(value) });
}

/* Returns false if the prefetcher has made it give up. */
static bool step_through(struct db *db, sqlite3_stmt *statement, struct db_reader *reader)
{
    const struct sqlite_session *session = db->session;
    struct db_value row[DB_MAX_COLUMNS];
    int width = sqlite3_column_count(statement);
    int result;

    REQUIRE(width <= DB_MAX_COLUMNS);
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < width; i++)
            row[i] = read_value(sqlite3_column_value(statement, i));
        if (reader != NULL)
            reader->take(reader, row, (size_t)width);
    }

    bool has_given_up = session->prefetcher.is_on && result == PAGE_IS_NOT_CACHED &&
                        !sqlite3_get_autocommit(session->sqlite);

    if (result != SQLITE_DONE && !has_given_up)
        note_failure(db);
    sqlite3_reset(statement);
    return !has_given_up;
}

static void run(struct db *db, const char *sql, struct db_args args, struct db_reader *reader)
{
    sqlite3_stmt *statement = prepare(db, sql);

    if (statement == NULL)
        return;

    REQUIRE((size_t)sqlite3_bind_parameter_count(statement) == args.count);
    for (size_t i = 0; i < args.count; i++)
        bind_value(statement, (int)i + 1, args.values[i]);
    step_through(db, statement, reader);
}

/* Looks up the keys from `first` on, and returns the index of the one at which it has stopped. */
static size_t look_up(struct db *db, sqlite3_stmt *statement, struct db_args keys, size_t first,
                      struct db_reader *reader)
{
    for (size_t i = first; i < keys.count && !db_failed(db); i++) {
        size_t rows_before = reader->rows.count;

        bind_value(statement, 1, keys.values[i]);
        if (!step_through(db, statement, reader)) {
            reader->rows.count = rows_before; /* The key's first rows will be read again. */
            return i;
        }
    }
    return keys.count;
}

static void drop_row(struct db_reader *reader, const struct db_value *row, size_t width)
{
    (void)reader;
    (void)row;
    (void)width;
}

static void run_for_keys(struct db *db, const char *sql, struct db_args keys,
                         struct db_reader *reader)
{
    struct prefetcher *prefetcher = &((struct sqlite_session *)db->session)->prefetcher;
    sqlite3_stmt *statement = prepare(db, sql);

    prefetcher->is_on = keys.count > 1;

    size_t first_missed = look_up(db, statement, keys, 0, reader);

    /* The later keys are tried only so that their pages are asked for too. */
    for (size_t missed = first_missed; missed < keys.count;)
        missed = look_up(db, statement, keys, missed + 1, &(struct db_reader){ .take = drop_row });

    prefetcher->is_on = false;
    look_up(db, statement, keys, first_missed, reader);
}

/* Values are bound in the table's order, so each assignment gives the number of its value. */
static void add_assignments(struct buf *sql, const struct db_table *table, unsigned roles,
                            const char *separator)
{
    const char *before = "";
    int position = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct db_column *column = &table->columns[i];

        position += db_column_in(column, KEY_COLUMNS | CHANGING_COLUMNS) ? 1 : 0;
        if (db_column_in(column, roles)) {
            buf_printf(sql, "%s%s = ?%d", before, column->name, position);
            before = separator;
        }
    }
}

/* With OR FAIL, SQLite keeps no journal to undo one statement. Any error undoes them all anyway. */
static const char *write_sql(struct arena *arena, const struct db_table *table, enum db_write how)
{
    struct buf sql = buf_in(arena);

    if (how == DB_UPDATE) {
        buf_printf(&sql, "UPDATE OR FAIL %s SET ", table->name);
        add_assignments(&sql, table, CHANGING_COLUMNS, ", ");
        buf_add_text(&sql, " WHERE ");
        add_assignments(&sql, table, KEY_COLUMNS, " AND ");
    } else if (how == DB_INSERT) {
        buf_printf(&sql, "INSERT OR FAIL INTO %s (", table->name);
        db_list_columns(&sql, table, ALL_COLUMNS, "$", ", ");
        buf_add_text(&sql, ") SELECT ");
        sqlite_records_list_columns(&sql, table->column_count);
        buf_add_text(&sql, " FROM " RECORDS_TABLE);
    } else if (how == DB_DELETE) {
        buf_printf(&sql, "DELETE FROM %s WHERE ", table->name);
        add_assignments(&sql, table, KEY_COLUMNS, " AND ");
    } else {
        buf_printf(&sql, "INSERT OR FAIL INTO %s (", table->name);
        db_list_columns(&sql, table, ALL_COLUMNS, "$", ", ");
        buf_add_text(&sql, ") VALUES (");
        db_list_columns(&sql, table, ALL_COLUMNS, "?", ", ");
        buf_add_char(&sql, ')');
        db_add_on_conflict(&sql, table, how);
    }
    return buf_text(&sql);
}

static bool is_same_binding(struct db_value a, struct db_value b)
{
    return a.type == b.type && a.integer == b.integer && a.bytes.data == b.bytes.data &&
           a.bytes.size == b.bytes.size;
}

static void write_each(struct db *db, sqlite3_stmt *statement, const struct db_table *table,
                       unsigned roles, const struct list *records)
{
    /* A value stays bound, and most columns have the same one in a run of records. */
    struct db_value bound[DB_MAX_COLUMNS];

    for (size_t i = 0; i < records->count && !db_failed(db); i++) {
        int position = 0;

        for (size_t j = 0; j < table->column_count; j++) {
            const struct db_column *column = &table->columns[j];

            if (!db_column_in(column, roles))
                continue;

            struct db_value value = db_field_value(column, records->items[i]);

            if (i == 0 || !is_same_binding(value, bound[position]))
                bind_value(statement, position + 1, value);
            bound[position++] = value;
        }
        step_through(db, statement, NULL);
    }
}

static void write_records(struct db *db, const struct db_table *table, enum db_write how,
                          const struct list *records)
{
    struct sqlite_session *session = db->session;
    sqlite3_stmt *statement = map_get_id(&db->writes, db_write_id(table, how));

    if (statement == NULL) {
        statement = prepare(db, write_sql(db->arena, table, how));
        map_put_id(&db->writes, db_write_id(table, how), statement);
    }
    if (statement == NULL)
        return;

    session->records = (struct sqlite_records){ table, records };
    if (how == DB_INSERT)
        step_through(db, statement, NULL);
    else
        write_each(db, statement, table, db_columns_written(how), records);
}

static void begin(struct db *db)
{
    run(db, db->access == DB_READ_ONLY ? "BEGIN" : "BEGIN IMMEDIATE", DB_NO_ARGS, NULL);
    sqlite_track_log(db);
}

static void commit(struct db *db)
{
    run(db, "COMMIT", DB_NO_ARGS, NULL);
}

static void rollback(struct db *db)
{
    struct sqlite_session *session = db->session;

    /* After some faults SQLite has rolled back by itself. */
    if (!sqlite3_get_autocommit(session->sqlite))
        sqlite3_exec(session->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

const struct db_driver sqlite_driver = {
    .schemes = { SCHEME },
    .dialect = DIALECT_SQLITE,
    .has_partial_indexes = true,
    .seeks_by_row = true,
    .can_roll_back_definitions = true,
    .columns_sql =
        "SELECT name, type, NOT (\"notnull\" OR pk) FROM pragma_table_info(?) ORDER BY cid",
    .parse_url = parse_url,
    .open = open_store,
    .close = close_store,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .run = run,
    .run_for_keys = run_for_keys,
    .write = write_records,
    .snapshot = sqlite_snapshot,
};
