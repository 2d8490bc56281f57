/* db.h - a connection to a store, and SQL that is written once for every kind of store.
 * One thread at a time.
 *
 * Failure is sticky. Once a statement fails, the rest of the transaction does nothing and finds no
 * rows, and db_commit reports the first error. So callers need not check each statement, but they
 * must not act on the outside world before the commit. This also lets a driver delay writes, and
 * send them with the next read or with the commit in one round trip.
 *
 * SQL marks its values with "?" and is prepared once, so it must be built from constant parts
 * alone. Where the stores differ it uses these macros, which dialect.c replaces:
 *
 *   {lock}       after a SELECT: lock its rows until the commit
 *   {lock_free}  lock them too, but skip rows that another transaction has locked
 *   {sum}        after SUM(...): make it a 64-bit integer
 *   {last_id}    the id, as the last column of an index that ends with {and_id}
 *
 * migrations/migrations.c lists the macros for defining tables. */
#ifndef DB_DB_H
#define DB_DB_H

#include "base/error.h"
#include "base/list.h"

struct db;

/* Put it after a table's name to read the table by this index, whatever the statistics say. */
#define DB_BY_INDEX(name) "{index}" name "{/index} "

enum dialect {
    DIALECT_SQLITE,
    DIALECT_MYSQL,
    DIALECT_POSTGRES,
    DIALECT_COUNT,
};

enum db_access {
    DB_READ_WRITE, /* for the engine */
    DB_READ_ONLY,  /* each transaction sees one moment of the store */
    DB_MAINTAIN,   /* migrates or fills a store, with no time-outs */
    DB_EXPORT,     /* copies from a store that must exist, with no time-outs */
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

/* Makes room for `capacity` values, which db_args_add then adds. */
struct db_args db_args_in(struct arena *arena, size_t capacity);

static inline void db_args_add(struct db_args *args, struct db_value value)
{
    args->values[args->count++] = value;
}

/* Sorts values in place, lowest first. They are all integers or all texts. */
void db_args_sort(struct db_args args);

/* Sorts integers, lowest first, and drops the repeats and any 0. */
void db_ids_make_distinct(struct db_args *ids);

/* Checks the form of a store's URL without opening it. */
MUST_USE enum rc db_check_url(const char *url, struct err *err);

/* Returns the path of a SQLite store's file, or NULL for any other URL. */
const char *db_file_of(struct arena *arena, const char *url);

/* Unless it is DB_READ_ONLY, opening a SQLite store locks other bida processes out of its file. If
 * a connection to a server breaks later, db_begin connects again. NULL may be closed. */
MUST_USE enum rc db_open(const char *url, enum db_access access, struct db **db, struct err *err);
void db_close(struct db *db);

/* Returns the store's URL without its password. */
const char *db_name(const struct db *db);

/* Returns true if other nodes may be using the store too. */
bool db_is_shared(const struct db *db);

/* Returns a number that no other writing connection to the store has at present. */
int db_slot(const struct db *db);

/* The first returns a number above 0 that identifies this run of the program. The second returns
 * true if the run with that number is still using the store. */
int64_t db_own_process(void);
bool db_has_process(struct db *db, int64_t process);

/* Returns the date by the database's clock, which all nodes share. A server's clock is read every
 * few seconds, or when db_read_date asks, inside a transaction. */
int64_t db_date_ms(const struct db *db);
void db_read_date(struct db *db);

/* Returns how many statements have been sent to a database server. */
int64_t db_statement_count(const struct db *db);

/* Copies a consistent view of the store to a file that has no name. Only one copy of a store may
 * run at a time. It returns RC_CONFLICT on a database server, which has its own tools. */
MUST_USE enum rc db_snapshot(struct db *db, int *fd, struct err *err);

/* Starts a transaction, and clears the error of the last one. */
void db_begin(struct db *db);

/* A {lock} that has waited this long fails with RC_CONTENDED. */
#define DB_LOCK_WAIT_MS 250

/* For the rest of the transaction, {lock} fails with RC_CONTENDED where it would have waited. */
void db_set_nowait(struct db *db);

/* Returns the table in which the latest transaction last asked for a lock, or "". */
const char *db_locked_table(const struct db *db);

/* Fails the transaction at the first query that would start more than `limit_ms` from now. */
void db_limit_time(struct db *db, int64_t limit_ms);
bool db_has_timed_out(const struct db *db);

/* On RC_OK the changes are on disk. On RC_OUTCOME_UNKNOWN they may be. Otherwise they are not, and
 * after RC_CONTENDED it is worth running the transaction again. */
MUST_USE enum rc db_commit(struct db *db, struct err *err);

bool db_failed(const struct db *db);

/* These tell whether the latest transaction wrote, and whether it could not reach the server. */
bool db_has_written(const struct db *db);
bool db_is_unreachable(const struct db *db);

/* Fails the transaction, unless it has failed already. */
void db_fail(struct db *db, enum rc rc, const char *format, ...) PRINTF_LIKE(3);

void db_exec(struct db *db, const char *sql, struct db_args args);

/* Returns a list of rows. Each row is an array of db_value. */
struct list db_query(struct db *db, struct arena *arena, const char *sql, struct db_args args);

/* Returns the first value of each row, which must be an integer. */
struct db_args db_query_ids(struct db *db, struct arena *arena, const char *sql,
                            struct db_args args);

/* Returns the first value of the first row, or 0 if that is NULL or there is no row. */
int64_t db_query_int(struct db *db, const char *sql, struct db_args args);

/* Returns the next "?" that is not in quotes, or NULL. */
const char *db_next_placeholder(const char *sql);

#endif
