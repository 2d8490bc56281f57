/* internal.h - what each kind of store supplies, and the shared code that it may use. It is private
 * to db/. One thread at a time may use a connection. */
#ifndef DB_INTERNAL_H
#define DB_INTERNAL_H

#include "base/buf.h"
#include "base/json/fields.h"
#include "db/table.h"

#define DB_MAX_COLUMNS 48
#define DB_MAX_NAME_SIZE 63

/* Each part is NULL if it is absent. The parts of a server's URL are percent-decoded. */
struct db_url {
    const char *user;
    const char *password;
    const char *host;
    const char *port;
    const char *database;
    struct list options;  /* of text_pair */
    const char *redacted; /* the URL without its password and options */
};

struct db {
    const struct db_driver *driver;
    void *session; /* the driver's own state */
    struct arena *arena;
    struct db_url url;
    const char *name;
    enum db_access access;
    struct map statements; /* maps SQL to what the driver prepared from it */
    struct map writes;     /* maps a db_write_id to what the driver prepared for it */
    struct map narrowed;   /* tables with fewer changing columns, for db_update_changes */
    int64_t statement_count;

    /* These describe the current transaction. */
    struct err fault;
    bool has_written;
    bool is_nowait;
    char locked_table[DB_MAX_NAME_SIZE + 1]; /* of the latest {lock}, or empty */
    bool is_committing;
    bool is_unreachable;
    int64_t deadline_ms; /* by the steady clock; 0 if it has none */
    bool has_timed_out;

    /* These describe the current connection to a server, and belong to remote.c. */
    int slot;
    bool has_process_lock;
    int64_t clock_offset_us;
    int64_t clock_read_at_us;
};

/* A reader takes each row of a result. The values are valid only during the call. */
struct db_reader {
    void (*take)(struct db_reader *reader, const struct db_value *row, size_t width);
    struct db *db;
    const struct db_table *table;
    struct list rows;
};

/* The functions that return no rc report errors with db_fail, and are not called after one. A
 * driver may delay statements that have no reader until the next read or the commit. */
struct db_driver {
    const char *schemes[2];
    enum dialect dialect;
    bool has_partial_indexes;
    bool seeks_by_row; /* the store can seek in an index for "(a, b) > (?, ?)" */
    bool can_roll_back_definitions;

    /* It takes a table's name, and selects each column's name, its type, and 1 if it may be
     * NULL. */
    const char *columns_sql;

    enum rc (*parse_url)(struct arena *arena, const char *text, struct db_url *url,
                         struct err *err);
    void (*close)(struct db *db); /* also called after an open that failed */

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

    /* A store in a file has the first two of these, and a store on a server has the third. */
    enum rc (*open)(struct db *db, struct err *err);
    enum rc (*snapshot)(struct db *db, int *fd, struct err *err);
    const struct db_remote *remote;
};

extern const struct db_driver sqlite_driver;
extern const struct db_driver mysql_driver;
extern const struct db_driver postgres_driver;

/* Parses `text`, which must outlive `url`, and returns its driver. Returns NULL on an error. */
const struct db_driver *db_resolve_url(struct arena *arena, const char *text, struct db_url *url,
                                       struct err *err);

/* Returns `sql` with its macros, such as {lock}, replaced. It allocates in the db's own arena. */
const char *db_expand(const struct db *db, const char *sql);

/* Returns `sql`, changed so that its {lock} waits briefly, or after db_set_nowait not at all. */
const char *db_limit_lock_wait(struct db *db, struct arena *arena, const char *sql);

/* A set of columns is a mask of their roles. */
#define KEY_COLUMNS (1U << COLUMN_KEY)
#define CHANGING_COLUMNS (1U << COLUMN_CHANGING)
#define ALL_COLUMNS (KEY_COLUMNS | CHANGING_COLUMNS | 1U << COLUMN_FIXED)

static inline bool db_column_in(const struct db_column *column, unsigned roles)
{
    return (roles & 1U << column->role) != 0;
}

/* Returns how many columns make up the key. They come first, and may be all that the table has. */
static inline size_t db_key_width(const struct db_table *table)
{
    size_t width = 0;

    while (width < table->column_count && table->columns[width].role == COLUMN_KEY)
        width++;
    return width;
}

/* Returns the set of columns whose values a write needs. */
unsigned db_columns_written(enum db_write how);

/* Appends `pattern` for each of the columns, with "$" replaced by the column's name. */
void db_list_columns(struct buf *sql, const struct db_table *table, unsigned roles,
                     const char *pattern, const char *separator);

/* Appends the clause that makes an INSERT do `how`, for SQLite and PostgreSQL. */
void db_add_on_conflict(struct buf *sql, const struct db_table *table, enum db_write how);

struct db_value db_field_value(const struct db_column *column, const void *record);
bool db_value_equal(struct db_value a, struct db_value b);
bool db_records_equal(const struct db_table *table, unsigned roles, const void *a, const void *b);

/* Returns a unique key for this kind of write to this table, to cache its statement by. */
static inline int64_t db_write_id(const struct db_table *table, enum db_write how)
{
    return (intptr_t)table + how;
}

/* Returns false if the transaction has failed, or if it fails here because its time is up. */
bool db_may_query(struct db *db);

/* Parses scheme://user:password@host:port/database?name=value. `known_options` are the names that
 * the driver accepts. No error quotes the password. */
MUST_USE enum rc db_url_parse(struct arena *arena, const char *text,
                              const char *const *known_options, size_t known_count,
                              struct db_url *url, struct err *err);

/* Returns NULL if the URL does not have the option. */
const char *db_url_option(const struct db_url *url, const char *name);

/* Returns the `sslmode` that the URL gives or that a certificate in it implies, or else NULL. */
const char *db_url_tls_mode(const struct db_url *url);

/* The rest is for remote stores, which are those on a database server. remote.c reconnects, keeps
 * one clock for all nodes, takes locks, and decides what each kind of fault means. */

#define CONNECT_TIMEOUT_S 3
#define LOCK_TIMEOUT_S 1 /* for MySQL's writes; it cannot limit those to DB_LOCK_WAIT_MS */
#define REPLY_TIMEOUT_S 10

/* The server ends a transaction that is idle for this long, so that a node that has frozen or lost
 * power does not keep its locks. MySQL has only the longer limit, and readers need only that. */
#define IDLE_WRITER_TIMEOUT_S 5
#define IDLE_TIMEOUT_S 30

/* Each connection that writes takes a slot, so this limits the number of nodes on a store. */
#define SLOT_COUNT 128

struct db_remote {
    size_t session_size; /* of the driver's own state, which starts as zeros */

    const char *clock_sql; /* selects the server's time in microseconds since 1970 */

    /* Each of these takes the number of a lock, which lasts as long as the connection. */
    const char *try_lock_sql;  /* selects 1 if it took the lock, and otherwise 0 */
    const char *is_locked_sql; /* selects 1 if another connection has the lock */
    const char *unlock_sql;

    /* Makes a change to a table's definition give up soon if it must wait. Every later use of the
     * table would wait behind it. */
    const char *brief_definitions_sql;

    int (*socket)(const struct db *db); /* returns -1 if there is no connection */
    void (*connect)(struct db *db);
    void (*disconnect)(struct db *db);
};

enum remote_fault {
    FAULT_CONTENTION,  /* a deadlock, a lock time-out, or a key that another node took first */
    FAULT_LOST,        /* the connection broke, or the server ended it */
    FAULT_UNREACHABLE, /* it cannot be reached, or does not answer */
    FAULT_READ_ONLY,   /* as after a failover; a new connection may find the new primary */
    FAULT_RESOURCES,   /* such as a full disk */
    FAULT_OTHER,
};

/* Fails the transaction with the error for this fault, and drops the connection if it is broken. */
void remote_fail(struct db *db, enum remote_fault fault, const char *reason);

/* Runs before each transaction. It connects if needed, reads the clock and takes a slot. */
void remote_prepare(struct db *db);

/* Migrations and copies may take any time, so their connections have no time-outs. */
static inline bool remote_has_timeouts(const struct db *db)
{
    return db->access == DB_READ_WRITE || db->access == DB_READ_ONLY;
}

/* These keep other nodes from starting until the connection closes. The first waits for any other
 * migration. It fails during a copy, because a node that waited would then repeat the work that has
 * moved away. The second fails if any other bida is using the store. */
void remote_lock_for_migration(struct db *db);
void remote_lock_for_copy(struct db *db);

/* These keep nodes out during a migration. The first fails if a node is running. */
void remote_lock_slots(struct db *db);
void remote_unlock_slots(struct db *db);

#endif
