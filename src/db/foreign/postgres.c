/* The driver for a user's own PostgreSQL. Values go as untyped text, and take the column's type. */
#include "db/foreign/driver.h"

#include <poll.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "db/postgres/connection.h"

#define SESSION_SETUP \
    PG_DURABILITY_SETUP ", " PG_TIMEOUTS(FOREIGN_LOCK_TIMEOUT_S, FOREIGN_TIMEOUT_S)

static enum rc fail(const PGresult *result, struct err *err)
{
    /* These states are for cardinality, bad data, constraints, a view's check option, an index
     * entry that is too large, PL/pgSQL's RAISE, and the classes that users' own triggers use. */
    static const char *const value_states[] = { "21",    "22", "23", "44", "45",
                                                "54000", "P0", "U",  "9",  "Z" };
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    enum foreign_fault fault = FAULT_DATABASE;

    for (size_t i = 0; state != NULL && i < COUNT_OF(value_states); i++) {
        if (text_starts_with(state, value_states[i]))
            fault = text_is(state, "23505") ? FAULT_DUPLICATE : FAULT_VALUES;
    }
    return foreign_fail(err, fault, message != NULL ? message : PQresultErrorMessage(result));
}

/* libpq's own wait has no time-out. */
static enum rc await_result(PGconn *connection, struct err *err)
{
    for (;;) {
        int unsent = PQflush(connection);
        struct pollfd socket = { PQsocket(connection), POLLIN | (unsent == 1 ? POLLOUT : 0), 0 };

        if (unsent >= 0 && !PQisBusy(connection))
            return RC_OK;
        if (unsent >= 0 && socket.fd >= 0 && poll(&socket, 1, FOREIGN_TIMEOUT_S * SECOND_MS) == 0)
            return foreign_fail(err, FAULT_DATABASE, "the database has stopped answering");
        if (unsent < 0 || !PQconsumeInput(connection))
            return foreign_fail(err, FAULT_DATABASE, PQerrorMessage(connection));
    }
}

static void copy_rows(const PGresult *result, struct list *rows)
{
    for (int index = 0; index < PQntuples(result); index++) {
        struct slice *row = foreign_add_row(rows, (size_t)PQnfields(result));

        for (int column = 0; column < PQnfields(result); column++) {
            if (!PQgetisnull(result, index, column))
                row[column] = arena_copy(rows->arena, slice_of(PQgetvalue(result, index, column)));
        }
    }
}

static enum rc exchange(PGconn *connection, const char *sql, const char *const *texts, size_t count,
                        struct list *rows, struct err *err)
{
    enum rc rc = RC_OK;
    PGresult *result;

    if (!PQsendQueryParams(connection, sql, (int)count, NULL, texts, NULL, NULL, 0))
        return foreign_fail(err, FAULT_DATABASE, PQerrorMessage(connection));

    while (await_result(connection, err) == RC_OK) {
        if ((result = PQgetResult(connection)) == NULL)
            return rc;

        ExecStatusType status = PQresultStatus(result);

        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            rc = fail(result, err);
        else if (rows != NULL)
            copy_rows(result, rows);
        PQclear(result);
        if (rc == RC_UNAVAILABLE && status != PGRES_FATAL_ERROR)
            return foreign_fail(err, FAULT_DATABASE, "the statement must not be a COPY");
    }
    return err->rc;
}

static enum rc query(void *connection, const char *sql, struct list *rows, struct err *err)
{
    return exchange(connection, sql, NULL, 0, rows, err);
}

static enum rc run(void *connection, const char *sql, struct db_args values, struct err *err)
{
    struct arena *arena = arena_new();
    const char **texts = arena_zalloc(arena, (values.count + 1) * sizeof *texts);
    enum rc rc = RC_OK;

    for (size_t i = 0; i < values.count; i++) {
        const struct db_value *value = &values.values[i];

        texts[i] = arena_text(arena, value->bytes);
        if (texts[i] != NULL && strlen(texts[i]) < value->bytes.size)
            rc = foreign_fail(err, FAULT_VALUES,
                              "a value contains a NUL byte, which PostgreSQL cannot store");
        if (texts[i] == NULL && value->type == DB_INT)
            texts[i] = arena_printf(arena, "%" PRId64, value->integer);
    }
    if (rc == RC_OK)
        rc = exchange(connection, pg_number_placeholders(arena, sql), texts, values.count, NULL,
                      err);
    arena_free(arena);
    return rc;
}

static void close_session(void *connection)
{
    PQfinish(connection);
}

static void *open_session(const struct db_url *url, struct err *err)
{
    PGconn *connection = pg_connect(url);

    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0)
        foreign_fail(err, FAULT_DATABASE, PQerrorMessage(connection));
    else if (query(connection, SESSION_SETUP, NULL, err) == RC_OK)
        return connection;
    PQfinish(connection);
    return NULL;
}

const struct foreign_driver foreign_postgres = { open_session, close_session, run, query, NULL };
