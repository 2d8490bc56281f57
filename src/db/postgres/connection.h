/* connection.h - a pipelined connection to PostgreSQL. One thread at a time. Statements are sent
 * without waiting, and their results are read only when one is needed. */
#ifndef DB_POSTGRES_CONNECTION_H
#define DB_POSTGRES_CONNECTION_H

#include <glib.h>
#include <libpq-fe.h>

#include "db/internal.h"

/* It is set even where it does not change, so that the server's next reload cannot turn it off. */
#define PG_DURABILITY_SETUP                   \
    "SELECT set_config('synchronous_commit'," \
    " REPLACE(current_setting('synchronous_commit'), 'off', 'on'), false)"

/* These go in a SELECT list. The idle time-out frees the locks of a node that has lost power. */
#define PG_SECONDS(name, seconds) "set_config('" #name "', '" G_STRINGIFY(seconds) "s', false)"
#define PG_TIMEOUTS(lock_s, idle_s) \
    PG_SECONDS(lock_timeout, lock_s) ", " PG_SECONDS(idle_in_transaction_session_timeout, idle_s)

#define PG_BINARY 1

/* These are the numbers of the types in pg_type, which never change. */
enum pg_type {
    PG_BYTEA = 17,
    PG_INT8 = 20,
    PG_INT2 = 21,
    PG_INT4 = 23,
    PG_TEXT = 25,
    PG_BYTEA_ARRAY = 1001,
    PG_TEXT_ARRAY = 1009,
    PG_INT8_ARRAY = 1016,
};

/* These are a statement's values, in PostgreSQL's binary form. NULL stands for SQL's NULL. */
struct pg_params {
    int count;
    Oid types[DB_MAX_COLUMNS];
    const char *values[DB_MAX_COLUMNS];
    int sizes[DB_MAX_COLUMNS];
    int formats[DB_MAX_COLUMNS];
};

/* Returns `sql` with $1, $2 and so on in place of its placeholders. */
const char *pg_number_placeholders(struct arena *arena, const char *sql);

/* Sends `sql`, which is prepared once on each connection. It waits only if there is a `reader`. */
void pg_send(struct db *db, const char *sql, const struct pg_params *params,
             struct db_reader *reader);

/* Waits for all that has been sent. Rows go to `reader`, which may be NULL. */
void pg_collect(struct db *db, struct db_reader *reader);

/* Connects. The result is never NULL, and PQstatus says whether it succeeded. */
PGconn *pg_connect(const struct db_url *url);

/* These are members of the db_driver. */
enum rc pg_parse_url(struct arena *arena, const char *text, struct db_url *url, struct err *err);
void pg_disconnect(struct db *db);
void pg_rollback(struct db *db);

extern const struct db_remote pg_remote;

#endif
