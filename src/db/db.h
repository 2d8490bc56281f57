/* db.h - a connection to a store, and SQL that is written once for every kind of store.
 * One thread at a time.
 *
 * Failure is sticky. Once a statement fails, the rest of the transaction does nothing and finds no
 * rows, and db_commit reports the first fault. Callers therefore do not check each statement;
 * they only keep from acting on the outside world before the commit.
 *
 * SQL marks its values with "?" and is prepared once, so it must be built from constant parts
 * alone. Where the stores differ it uses these words, which the driver replaces:
 *
 *   {lock}       after a SELECT: lock its rows until the commit
 *   {lock_free}  the same, passing over rows that another transaction has locked
 *   {sum}        after SUM(...): make it a 64-bit integer
 *
 * schema.c lists the words for defining tables. */
#ifndef DB_DB_H
#define DB_DB_H

#include "base/error.h"
#include "base/list.h"

struct db;

enum db_access {
    DB_READ_WRITE,
    DB_READ_ONLY,
};

enum db_type {
    DB_NULL,
    DB_INT,
    DB_TEXT,
    DB_BYTES,
};

struct db_value {
    enum db_type type;
    int64_t integer;
    struct slice bytes; /* NUL-terminated in rows that a query returns */
};

struct db_args {
    struct db_value *values;
    size_t count;
};

static inline struct db_value db_int(int64_t integer)
{
    return (struct db_value){ .type = DB_INT, .integer = integer };
}

static inline struct db_value db_text(const char *text)
{
    return (struct db_value){ .type = text == NULL ? DB_NULL : DB_TEXT, .bytes = slice_of(text) };
}

static inline struct db_value db_bytes(struct slice bytes)
{
    return (struct db_value){ .type = bytes.data == NULL ? DB_NULL : DB_BYTES, .bytes = bytes };
}

#define DB_ARGS(...)                                       \
    ((struct db_args){ (struct db_value[]){ __VA_ARGS__ }, \
                       COUNT_OF(((struct db_value[]){ __VA_ARGS__ })) })
#define DB_NO_ARGS ((struct db_args){ NULL, 0 })

/* Room for `capacity` values, to be filled with db_args_add. */
struct db_args db_args_in(struct arena *arena, size_t capacity);

static inline void db_args_add(struct db_args *args, struct db_value value)
{
    args->values[args->count++] = value;
}

/* Checks the form of a store's URL without opening it. */
MUST_USE enum rc db_check_url(const char *url, struct err *err);

/* Opening SQLite for writing makes the file if need be, and shuts other processes out of it. */
MUST_USE enum rc db_open(const char *url, enum db_access access, struct db **db, struct err *err);

/* NULL is allowed. */
void db_close(struct db *db);

/* The store's URL without its password. */
const char *db_name(const struct db *db);

/* Whether other nodes may be using the store too. */
bool db_is_shared(const struct db *db);

/* Starts a transaction, and forgets the fault of the last one. */
void db_begin(struct db *db);

/* On RC_OK the changes are on disk. On RC_OUTCOME_UNKNOWN they may be. Otherwise they are not. */
MUST_USE enum rc db_commit(struct db *db, struct err *err);

bool db_failed(const struct db *db);

/* After a commit: whether it shows that whatever made the store unavailable is over. */
bool db_has_recovered(const struct db *db);

/* Fails the transaction, unless it has failed already. */
void db_fail(struct db *db, enum rc rc, const char *format, ...) PRINTF_LIKE(3);

/* Returns the number of rows changed. */
int64_t db_exec(struct db *db, const char *sql, struct db_args args);

/* A list of rows, each an array of db_value. */
struct list db_query(struct db *db, struct arena *arena, const char *sql, struct db_args args);

/* The first value of the first row; 0 if that is NULL or there is no row. */
int64_t db_query_int(struct db *db, const char *sql, struct db_args args);

#endif
