/* table.h - moves C structs to and from a table's rows, many at a time. One thread at a time.
 *
 * Each call takes a whole list of records, so that a driver can do it in the way that is cheapest
 * for its store. Failure is sticky, as db.h describes. */
#ifndef DB_TABLE_H
#define DB_TABLE_H

#include "base/map.h"
#include "db/db.h"

/* This says how the struct stores a column. */
enum db_field {
    FIELD_INT64,
    FIELD_INT64_OR_NULL, /* 0 in the struct is NULL in the row */
    FIELD_INT,           /* an int, or with DB_ENUM an enum */
    FIELD_BOOL,
    FIELD_TEXT,  /* const char *; NULL is NULL */
    FIELD_BYTES, /* struct slice; absent is NULL */
};

enum db_role {
    COLUMN_KEY,      /* part of the primary key */
    COLUMN_FIXED,    /* written when the row is inserted */
    COLUMN_CHANGING, /* written by updates too */
};

struct db_column {
    const char *name;
    size_t offset;
    enum db_field field;
    enum db_role role;
    int enum_count; /* if not 0, a stored value must be below it */
};

#define DB_COLUMN_AS(name, record, member, field, role) \
    {                                                   \
        name, offsetof(record, member), field, role, 0  \
    }

/* Reading an enum that is out of range fails the transaction. A newer bida may have written the
 * value, and it would be used as an index into an array. */
#define DB_ENUM_AS(name, record, member, count, role)          \
    {                                                          \
        name, offsetof(record, member), FIELD_INT, role, count \
    }

/* These two are for a column that has the same name as its struct member. */
#define DB_COLUMN(record, member, field, role) DB_COLUMN_AS(#member, record, member, field, role)
#define DB_ENUM(record, member, count, role) DB_ENUM_AS(#member, record, member, count, role)

struct db_table {
    const char *name;
    size_t record_size;
    const struct db_column *columns; /* those of the key come first */
    size_t column_count;
};

#define DB_TABLE(name, record, columns)                  \
    {                                                    \
        name, sizeof(record), columns, COUNT_OF(columns) \
    }

/* Returns the records that match. `clauses` follow "SELECT ... FROM table". */
struct list db_select(struct db *db, struct arena *arena, const struct db_table *table,
                      const char *clauses, struct db_args args);

/* Runs the select `times` times in one statement. `args` has the values of each run in order. */
struct list db_select_each(struct db *db, struct arena *arena, const struct db_table *table,
                           const char *clauses, size_t times, struct db_args args);

enum db_locking {
    DB_NO_LOCK,
    DB_LOCK,      /* locks in key order until the commit, and sorts the given keys */
    DB_LOCK_FREE, /* locks in any order, and skips rows that are locked already */
};

/* Returns the records that exist for `keys`, in any order. The table's key must be one column,
 * which several rows may share. No key may be given twice. */
struct list db_fetch(struct db *db, struct arena *arena, const struct db_table *table,
                     struct db_args keys, enum db_locking locking);

/* Fetches from a table whose key is one string, and maps the records by key. `names` may repeat. */
struct map db_fetch_named(struct db *db, struct arena *arena, const struct db_table *table,
                          const struct list *names, enum db_locking locking);

/* Locks the row of each of `names`, which may repeat, and maps the records by key. The key must be
 * one string. An absent row cannot be locked, so a row of zeros is inserted for it. */
struct map db_lock_named(struct db *db, struct arena *arena, const struct db_table *table,
                         const struct list *names);

enum db_write {
    DB_INSERT,        /* a taken key fails the transaction with RC_CONTENDED */
    DB_INSERT_IF_NEW, /* a taken key leaves its row as it is */
    DB_INSERT_OR_SET, /* a taken key updates its row */
    DB_INSERT_OR_ADD, /* a taken key adds the changing columns to its row */
    DB_UPDATE,
    DB_DELETE,
};

/* No two of `records` have the same key. */
void db_write(struct db *db, const struct db_table *table, enum db_write how,
              const struct list *records);

/* Deletes what db_select finds, and returns how many. */
size_t db_delete_selected(struct db *db, struct arena *arena, const struct db_table *table,
                          const char *clauses, struct db_args args);

/* Updates only the columns in which some record differs from the one at the same index in
 * `originals`. The store then does not have to update the indexes on the other columns. */
void db_update_changes(struct db *db, const struct db_table *table, const struct list *records,
                       const struct list *originals);

#endif
