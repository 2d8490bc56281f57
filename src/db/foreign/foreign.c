#include "db/foreign/driver.h"

#include <limits.h>

#include "base/text/text.h"

#define NAME_MAX_SIZE 128
#define MAX_REASON_SIZE 300

struct foreign {
    struct arena *arena;
    const struct foreign_driver *driver;
    void *connection;
};

static const struct foreign_driver *const drivers[DIALECT_COUNT] = {
    [DIALECT_SQLITE] = &foreign_sqlite,
    [DIALECT_MYSQL] = &foreign_mysql,
    [DIALECT_POSTGRES] = &foreign_postgres,
};

const char *foreign_read_url(struct fields *entry, const char *name)
{
    const char *url = fields_text(entry, name, PATH_MAX);
    struct err err;

    if (url == NULL || db_check_url(url, &err) == RC_OK)
        return url;
    fields_refuse(entry, name, "is not valid: %s", err.detail);
    return NULL;
}

enum dialect foreign_dialect(const char *url)
{
    if (text_starts_with(url, "sqlite:"))
        return DIALECT_SQLITE;
    return text_starts_with(url, "postgres") ? DIALECT_POSTGRES : DIALECT_MYSQL;
}

struct foreign *foreign_open(const char *url, struct err *err)
{
    struct arena *arena = arena_new();
    struct foreign *db = arena_alloc(arena, sizeof *db);
    struct db_url parsed;

    *db = (struct foreign){ .arena = arena, .driver = drivers[foreign_dialect(url)] };
    if (db_resolve_url(arena, url, &parsed, err) != NULL)
        db->connection = db->driver->open(&parsed, err);
    if (db->connection != NULL)
        return db;
    arena_free(arena);
    return NULL;
}

enum rc foreign_recover(struct foreign *db, struct err *err)
{
    return db->driver->recover == NULL ? RC_OK : db->driver->recover(db->connection, err);
}

void foreign_close(struct foreign *db)
{
    if (db == NULL)
        return;
    db->driver->close(db->connection);
    arena_free(db->arena);
}

enum rc foreign_run(struct foreign *db, const char *sql, struct db_args values, struct err *err)
{
    REQUIRE(values.count <= FOREIGN_MAX_VALUES);
    return db->driver->run(db->connection, sql, values, err);
}

enum rc foreign_query(struct foreign *db, const char *sql, struct list *rows, struct err *err)
{
    return db->driver->query(db->connection, sql, rows, err);
}

enum rc foreign_ensure_table(struct foreign *db, const char *table, const char *create_sql,
                             struct err *err)
{
    if (foreign_query(db, arena_printf(db->arena, "SELECT 1 FROM %s WHERE 1 = 0", table), NULL,
                      err) == RC_OK)
        return RC_OK;

    struct err unreadable = *err;

    if (foreign_query(db, create_sql, NULL, err) == RC_OK)
        return RC_OK;
    return err_wrap(err, "cannot read the table %s (%s), and cannot create it", table,
                    unreadable.detail);
}

enum rc foreign_check_engine(struct foreign *db, const char *table, struct err *err)
{
    const char *dot = strchr(table, '.');
    const char *schema =
        dot == NULL ? "DATABASE()" : arena_printf(db->arena, "'%.*s'", (int)(dot - table), table);
    const char *sql = arena_printf(db->arena,
                                   "SELECT engine FROM information_schema.tables"
                                   " WHERE table_schema = %s AND table_name = '%s'"
                                   " AND engine IN (SELECT engine FROM information_schema.engines"
                                   " WHERE transactions = 'NO')",
                                   schema, dot == NULL ? table : dot + 1);
    struct list rows = list_in(db->arena);
    enum rc rc = db->driver == &foreign_mysql ? foreign_query(db, sql, &rows, err) : RC_OK;
    const struct slice *row = list_first(rows);

    if (rc != RC_OK || row == NULL)
        return rc;
    return err_set(err, RC_UNAVAILABLE,
                   "the table %s is %s, which has no transactions; convert it to InnoDB", table,
                   row[0].data);
}

bool foreign_is_name(const char *name)
{
    for (const char *at = name; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' || strchr("\"'`\\?", *at) != NULL)
            return false;
    }
    return *name != '\0' && strlen(name) <= NAME_MAX_SIZE;
}

void foreign_add_name(struct buf *sql, enum dialect dialect, const char *name)
{
    /* SQLite reads a name in double quotes as a string if there is no such column. */
    char quote = dialect == DIALECT_POSTGRES ? '"' : '`';

    buf_add_char(sql, quote);
    for (; *name != '\0'; name++) {
        if (*name == '.')
            buf_printf(sql, "%c.%c", quote, quote);
        else
            buf_add_char(sql, *name);
    }
    buf_add_char(sql, quote);
}

enum rc foreign_fail(struct err *err, enum foreign_fault fault, const char *reason)
{
    struct arena *arena = arena_new();

    /* Only the first line is kept, because later ones are hints or quote the row. */
    err_coded(
        err, fault == FAULT_DATABASE ? RC_UNAVAILABLE : RC_INVALID,
        fault == FAULT_DUPLICATE ? FOREIGN_DUPLICATE : NULL, "%s",
        text_excerpt(arena, (struct slice){ reason, strcspn(reason, "\n") }, MAX_REASON_SIZE));
    arena_free(arena);
    return err->rc;
}

struct slice *foreign_add_row(struct list *rows, size_t width)
{
    struct slice *row = arena_zalloc(rows->arena, (width + 1) * sizeof *row);

    list_append(rows, row);
    return row;
}
