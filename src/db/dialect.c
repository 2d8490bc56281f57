/* Turns SQL that is written once into the SQL of each kind of store. */
#include "base/text/text.h"
#include "db/internal.h"

#define MYSQL_TABLE "ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4"

/* A lease steps over dead rows, so vacuum when a fiftieth of them have changed, not a fifth. */
#define POSTGRES_TABLE "WITH (autovacuum_vacuum_scale_factor = 0.02)"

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

const char *db_apply_nowait(const struct db *db, struct arena *arena, const char *sql)
{
    return db->is_nowait ? text_replace(arena, sql, "{lock}", "{lock} NOWAIT") : sql;
}

const char *db_next_placeholder(const char *sql)
{
    while (sql != NULL && (sql = strpbrk(sql, "?'\"`")) != NULL && *sql != '?') {
        const char *closing = strchr(sql + 1, *sql);

        sql = closing == NULL ? NULL : closing + 1;
    }
    return sql;
}
