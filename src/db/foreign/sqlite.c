/* The driver for a user's own SQLite file. */
#include "db/foreign/driver.h"

#include <sqlite3.h>

#include "base/clock.h"
#include "db/sqlite/recovery.h"

/* Outside WAL mode a commit is the deletion of the journal, which only EXTRA syncs. */
#define SESSION_SETUP "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON"

static enum rc fail(sqlite3 *sqlite, struct err *err)
{
    int code = sqlite3_extended_errcode(sqlite);
    int family = sqlite3_errcode(sqlite);
    enum foreign_fault fault = FAULT_DATABASE;

    if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY)
        fault = FAULT_DUPLICATE;
    else if (family == SQLITE_CONSTRAINT || family == SQLITE_MISMATCH || family == SQLITE_TOOBIG)
        fault = FAULT_VALUES;
    return foreign_fail(err, fault, sqlite3_errmsg(sqlite));
}

static void *open_file(const struct db_url *url, struct err *err)
{
    sqlite3 *sqlite = NULL;

    if (sqlite3_open_v2(url->database, &sqlite, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(sqlite, FOREIGN_LOCK_TIMEOUT_S * SECOND_MS) == SQLITE_OK &&
        sqlite3_exec(sqlite, SESSION_SETUP, NULL, NULL, NULL) == SQLITE_OK)
        return sqlite;

    fail(sqlite, err);
    sqlite3_close(sqlite);
    return NULL;
}

static void close_file(void *sqlite)
{
    sqlite3_close(sqlite);
}

/* An error that appears only when a prepared statement runs, such as invalid JSON, comes from its
 * values. A broken deferred foreign key is reported here too, before it can fail the commit. */
static enum rc check_write(sqlite3 *sqlite, int result, struct err *err)
{
    int broken_keys = 0;
    int unused;

    if (result == SQLITE_ERROR)
        return foreign_fail(err, FAULT_VALUES, sqlite3_errmsg(sqlite));
    if (result != SQLITE_DONE)
        return fail(sqlite, err);
    sqlite3_db_status(sqlite, SQLITE_DBSTATUS_DEFERRED_FKS, &broken_keys, &unused, 0);
    return broken_keys == 0 ? RC_OK
                            : foreign_fail(err, FAULT_VALUES, "FOREIGN KEY constraint failed");
}

static void copy_row(sqlite3_stmt *statement, struct list *rows)
{
    int width = sqlite3_column_count(statement);
    struct slice *row = foreign_add_row(rows, (size_t)width);

    for (int i = 0; i < width; i++) {
        const char *text = (const char *)sqlite3_column_text(statement, i);

        row[i] = arena_copy(rows->arena,
                            (struct slice){ text, (size_t)sqlite3_column_bytes(statement, i) });
    }
}

/* SQLite would run the first of several statements, and silently ignore the rest. */
static enum rc prepare_only(sqlite3 *sqlite, const char *sql, sqlite3_stmt **statement,
                            struct err *err)
{
    sqlite3_stmt *second = NULL;
    const char *rest;

    if (sqlite3_prepare_v2(sqlite, sql, -1, statement, &rest) != SQLITE_OK)
        return fail(sqlite, err);
    if (sqlite3_prepare_v2(sqlite, rest, -1, &second, NULL) == SQLITE_OK && second == NULL)
        return RC_OK;

    sqlite3_finalize(second);
    sqlite3_finalize(*statement);
    return foreign_fail(err, FAULT_DATABASE, "the SQL has more than one statement");
}

static enum rc step_through(sqlite3 *sqlite, const char *sql, struct db_args values,
                            struct list *rows, struct err *err)
{
    sqlite3_stmt *statement;
    int result;

    if (prepare_only(sqlite, sql, &statement, err) != RC_OK)
        return err->rc;

    for (size_t i = 0; i < values.count; i++) {
        const struct db_value *value = &values.values[i];

        if (value->type == DB_INT)
            sqlite3_bind_int64(statement, (int)i + 1, value->integer);
        else
            sqlite3_bind_text(statement, (int)i + 1, value->bytes.data, (int)value->bytes.size,
                              SQLITE_STATIC);
    }
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        if (rows != NULL)
            copy_row(statement, rows);
    }

    enum rc rc = RC_OK;

    if (values.count > 0)
        rc = check_write(sqlite, result, err);
    else if (result != SQLITE_DONE)
        rc = fail(sqlite, err);

    sqlite3_finalize(statement);
    return rc;
}

static enum rc run(void *sqlite, const char *sql, struct db_args values, struct err *err)
{
    return step_through(sqlite, sql, values, NULL, err);
}

static enum rc query(void *sqlite, const char *sql, struct list *rows, struct err *err)
{
    return step_through(sqlite, sql, DB_NO_ARGS, rows, err);
}

static enum rc recover(void *sqlite, struct err *err)
{
    int result = sqlite_recover(sqlite, "");

    return result == SQLITE_OK ? RC_OK : foreign_fail(err, FAULT_DATABASE, sqlite3_errstr(result));
}

const struct foreign_driver foreign_sqlite = { open_file, close_file, run, query, recover };
