/* table.h - moves C structs to and from a table's rows, many at a time. One thread at a time.
 *
 * Each call takes a whole list of records, so that a driver can do it in the way that is cheapest
 * for its store. Failure is sticky, as db.h describes. */
#ifndef DB_TABLE_H
#define DB_TABLE_H

#include "base/map.h"
#include "db/db.h"

/* How a column is held in the struct. */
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

/* A value that is out of range fails the transaction that reads it. A newer bida may have written
 * it, and enums index arrays. */
#define DB_ENUM_AS(name, record, member, count, role)          \
    {                                                          \
        name, offsetof(record, member), FIELD_INT, role, count \
    }

/* The same two, for a column that is named as its struct member is. */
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

/* The records that match. `clauses` follow "SELECT ... FROM table". */
struct list db_select(struct db *db, struct arena *arena, const struct db_table *table,
                      const char *clauses, struct db_args args);

/* The same, with `clauses` applied `times` times in one statement. `args` has the values of each in
 * turn. */
struct list db_select_each(struct db *db, struct arena *arena, const struct db_table *table,
                           const char *clauses, size_t times, struct db_args args);

enum db_locking {
    DB_NO_LOCK,
    DB_LOCK,      /* in key order, until the commit; it sorts the keys that it is given */
    DB_LOCK_FREE, /* the same, but in any order, and passing over rows that are locked already */
};

/* The records that exist for `keys`, in no set order. The table's key is one column, and no key
 * is given twice. */
struct list db_fetch(struct db *db, struct arena *arena, const struct db_table *table,
                     struct db_args keys, enum db_locking locking);

/* The same for a table whose key is one text, by key. `names` may repeat. */
struct map db_fetch_named(struct db *db, struct arena *arena, const struct db_table *table,
                          const struct list *names, enum db_locking locking);

/* Locks the row of each of `names`, which may repeat, in a table whose key is one text. An absent
 * row cannot be locked, so a row of zeros is inserted for it. Gives every record, by key. */
struct map db_claim_named(struct db *db, struct arena *arena, const struct db_table *table,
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

/* A DB_UPDATE of only those columns in which some record differs from its original, the one at the
 * same place in `originals`. That spares the store the indexes on the others. */
void db_update_changes(struct db *db, const struct db_table *table, const struct list *records,
                       const struct list *originals);

#endif
