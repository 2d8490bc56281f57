/* driver.h - what each kind of store supplies, and what it may use. Private to db/. */
#ifndef DB_DRIVER_H
#define DB_DRIVER_H

#include "base/buf.h"
#include "base/map.h"
#include "db/table.h"

#define DB_MAX_COLUMNS 40

struct db {
    const struct db_driver *driver;
    void *link; /* the driver's own state */
    struct arena *arena;
    const char *url;
    const char *name;
    enum db_access access;
    struct map statements; /* SQL to what the driver prepared from it */
    struct map writes;     /* the same, by db_write_id */
    struct map narrowed;   /* tables with fewer changing columns, for db_update_changes */
    int64_t statement_count;

    /* Of the present transaction. */
    struct err fault;
    bool has_written;
    bool waits_for_no_lock;
    bool is_committing;
    bool is_away;
    int64_t deadline_ms; /* by the steady clock; 0 if it has none */
    bool is_overdue;

    /* Of the present connection to a server; see server.h. */
    int slot;
    bool has_process_lock;
    int64_t clock_offset_us;
    int64_t clock_read_at_us;
};

/* Takes each row of a result. The values are valid only during the call. */
struct db_reader {
    void (*take)(struct db_reader *reader, const struct db_value *row, size_t width);
    struct db *db;
    struct arena *arena;
    const struct db_table *table;
    struct list rows;
};

/* "{word}" in SQL, and what it becomes. */
struct db_word {
    const char *word;
    const char *sql;
};

/* The functions that return no rc report by db_fail, and are not called after a failure.
 * A driver may hold back the statements that have no reader, and send them with the next that has
 * one, or with the commit. */
struct db_driver {
    const char *schemes[2];
    const struct db_word *words; /* ends with an empty entry */
    bool has_partial_indexes;
    bool seeks_by_row; /* "(a, b) > (?, ?)" starts in an index, and does not scan up to there */
    bool can_roll_back_definitions;

    /* Given a table's name: for each column in order, its name, its type as the store spells it,
     * and 1 if it may be NULL. */
    const char *columns_sql;

    enum rc (*check_url)(const char *url, struct err *err);
    enum rc (*open)(struct db *db, struct err *err);
    void (*close)(struct db *db); /* also after an open that failed */

    void (*begin)(struct db *db);
    void (*commit)(struct db *db);
    void (*rollback)(struct db *db); /* called after a failure, and never fails */

    /* `reader` may be NULL. */
    void (*run)(struct db *db, const char *sql, struct db_args args, struct db_reader *reader);

    /* `sql` has one "IN (?)", which stands for all of `keys`. */
    void (*run_for_keys)(struct db *db, const char *sql, struct db_args keys,
                         struct db_reader *reader);

    void (*write)(struct db *db, const struct db_table *table, enum db_write how,
                  const struct list *records);

    /* One of these two, as the store is a file or not. */
    enum rc (*snapshot)(struct db *db, int *fd, struct err *err);
    const struct db_server *server;
};

extern const struct db_driver sqlite_driver;
extern const struct db_driver mysql_driver;
extern const struct db_driver postgres_driver;

/* `sql` with the driver's words replaced. */
const char *db_expand(const struct db *db, struct arena *arena, const char *sql);

/* `sql`, changed if db_wait_for_no_lock asks for that. */
const char *db_with_patience(const struct db *db, struct arena *arena, const char *sql);

/* Sets of columns, as masks of roles. */
#define KEY_COLUMNS (1U << COLUMN_KEY)
#define CHANGING_COLUMNS (1U << COLUMN_CHANGING)
#define STORED_COLUMNS (KEY_COLUMNS | CHANGING_COLUMNS | 1U << COLUMN_FIXED)

static inline bool db_column_in(const struct db_column *column, unsigned roles)
{
    return (roles & 1U << column->role) != 0;
}

/* The columns whose values a write needs. */
unsigned db_columns_written(enum db_write how);

/* Appends `pattern` for each of the columns, with "$" replaced by the column's name. */
void db_list_columns(struct buf *sql, const struct db_table *table, unsigned roles,
                     const char *pattern, const char *separator);

/* Appends what makes an INSERT do `how`, in the words of SQLite and PostgreSQL. */
void db_add_on_conflict(struct buf *sql, const struct db_table *table, enum db_write how);

struct db_value db_field_value(const struct db_column *column, const void *record);
bool db_value_equal(struct db_value a, struct db_value b);

/* Tells one table's kinds of write from all others, for a driver that prepares each once. */
static inline int64_t db_write_id(const struct db_table *table, enum db_write how)
{
    return (intptr_t)table + how;
}

/* False if the transaction has failed, or fails now as its time is up. */
bool db_may_query(struct db *db);

#endif
