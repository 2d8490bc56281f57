/* Turns SQL that is written once into the SQL of each kind of store. */
#include <glib.h>

#include "base/text/text.h"
#include "db/internal.h"

#define MYSQL_TABLE "ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4"

/* A lease steps over dead rows, so vacuum when a fiftieth of them have changed, not a fifth. */
#define POSTGRES_TABLE "WITH (autovacuum_vacuum_scale_factor = 0.02)"

/* InnoDB counts the wait for a lock in whole seconds, so the statement is limited instead. Each of
 * MariaDB and MySQL takes the other's words for that as a comment. */
#define WAIT_MS_TEXT G_STRINGIFY(DB_LOCK_WAIT_MS)
#define MYSQL_BRIEF_SELECT                                                \
    "/*M! SET STATEMENT max_statement_time = " WAIT_MS_TEXT "e-3 FOR */ " \
    "SELECT /*+ MAX_EXECUTION_TIME(" WAIT_MS_TEXT ") */"

static const struct {
    const char *name;
    const char *sql[DIALECT_COUNT]; /* for SQLite, MySQL and PostgreSQL */
} macros[] = {
    /* SQLite's one writer has locked the whole file already. */
    { "{lock}", { "", "FOR UPDATE", "FOR UPDATE" } },
    { "{lock_free}", { "", "FOR UPDATE SKIP LOCKED", "FOR UPDATE SKIP LOCKED" } },
    { "{sum}", { "", "", "::bigint" } },
    { "{index}", { "INDEXED BY ", "FORCE INDEX (", "/*" } },
    { "{/index}", { "", ")", "*/" } },
    { "{on}", { "/*", "ON ", "/*" } },
    { "{/on}", { "*/", "", "*/" } },
    { "{by_key}", { "", "FORCE INDEX (PRIMARY)", "" } },

    /* PostgreSQL has no way to name an index. An expression keeps its planner from reading the
     * whole primary key to get the order. */
    { "{last_id}", { "id", "id", "(id + 0)" } },
    { "{and_id}", { "", ", id", ", (id + 0)" } },

    /* Even utf8mb4_bin takes "a" and "a " as equal, and MySQL and MariaDB share no collation that
     * tells them apart. */
    { "{name}", { "TEXT", "VARBINARY(600)", "TEXT COLLATE \"C\"" } },
    { "{prefix}", { "", "(255)", "" } },
    { "{id}", { "INTEGER", "BIGINT", "BIGINT" } },
    { "{text}", { "TEXT", "MEDIUMTEXT", "TEXT" } },
    { "{bytes}", { "BLOB", "MEDIUMBLOB", "BYTEA" } },
    { "{table}", { "", MYSQL_TABLE, POSTGRES_TABLE } },
    { "{keyed_table}", { "WITHOUT ROWID", MYSQL_TABLE, POSTGRES_TABLE } },
};

const char *db_expand(const struct db *db, const char *sql)
{
    for (size_t i = 0; i < COUNT_OF(macros); i++) {
        if (strstr(sql, macros[i].name) != NULL)
            sql = text_replace(db->arena, sql, macros[i].name, macros[i].sql[db->driver->dialect]);
    }
    return sql;
}

const char *db_limit_lock_wait(struct db *db, struct arena *arena, const char *sql)
{
    if (!db_is_shared(db) || strstr(sql, "{lock}") == NULL)
        return sql;

    const char *table = strstr(sql, " FROM ") + strlen(" FROM ");

    g_strlcpy(db->locked_table, table, min_size(strcspn(table, " ") + 1, sizeof db->locked_table));
    if (db->is_nowait)
        return text_replace(arena, sql, "{lock}", "{lock} NOWAIT");
    if (db->driver->dialect != DIALECT_MYSQL || !remote_has_timeouts(db))
        return sql;

    REQUIRE(text_starts_with(sql, "SELECT"));
    return arena_printf(arena, MYSQL_BRIEF_SELECT "%s", sql + strlen("SELECT"));
}

const char *db_next_placeholder(const char *sql)
{
    while (sql != NULL && (sql = strpbrk(sql, "?'\"`")) != NULL && *sql != '?') {
        const char *closing = strchr(sql + 1, *sql);

        sql = closing == NULL ? NULL : closing + 1;
    }
    return sql;
}
