/* connection.h - a connection to PostgreSQL. It is a pipeline: statements are sent without
 * waiting, and their results are read only when one is needed. Private to the PostgreSQL driver. */
#ifndef DB_POSTGRES_CONNECTION_H
#define DB_POSTGRES_CONNECTION_H

#include <libpq-fe.h>

#include "db/remote.h"

/* It is set even where it does not change, so that the server's next reload cannot turn it off. */
#define PG_DURABILITY_SETUP                   \
    "SELECT set_config('synchronous_commit'," \
    " REPLACE(current_setting('synchronous_commit'), 'off', 'on'), false)"

/* The numbers of the types in pg_type, which never change. */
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

/* A statement's values, in PostgreSQL's binary form. An absent one is NULL. */
struct pg_params {
    int count;
    Oid types[DB_MAX_COLUMNS];
    struct slice values[DB_MAX_COLUMNS];
};

struct pg_statement;

/* `sql` has $1, $2 and so on. It is prepared on each connection when it is first sent. */
struct pg_statement *pg_statement_new(struct db *db, const char *sql);

void pg_send(struct db *db, struct pg_statement *statement, const struct pg_params *params);

/* Waits for all that has been sent. Rows go to `reader`, which may be NULL. */
void pg_collect(struct db *db, struct db_reader *reader);

/* For foreign.h: connects by a URL that has been checked. PQstatus says whether it could. */
PGconn *pg_dial(const char *url);

/* These are the driver's own functions. */
enum rc pg_check_url(const char *url, struct err *err);
enum rc pg_open(struct db *db, struct err *err);
void pg_disconnect(struct db *db);
void pg_rollback(struct db *db);

extern const struct db_server pg_server;

#endif
