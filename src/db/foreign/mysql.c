/* The driver for a user's own MySQL or MariaDB database. */
#include "db/foreign/driver.h"

#include <glib.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "base/text/text.h"
#include "db/mysql/connection.h"

/* A sink repeats a few statements: its full insert, its last one, and the user's own. */
#define CACHED_STATEMENTS 4

#define MYSQL_CHECK_VIOLATED 3819 /* MariaDB's headers lack it */

/* Without strict mode, the server would silently truncate or zero a value that does not fit. The
 * last setting frees the locks of a node that has lost power. */
#define SESSION_SETUP                                                                              \
    "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES'),"          \
    " autocommit = 1, completion_type = 'NO_CHAIN', innodb_lock_wait_timeout = " LOCK_TIMEOUT_TEXT \
    ", lock_wait_timeout = " LOCK_TIMEOUT_TEXT ", wait_timeout = " TIMEOUT_TEXT
#define LOCK_TIMEOUT_TEXT G_STRINGIFY(FOREIGN_LOCK_TIMEOUT_S)
#define TIMEOUT_TEXT G_STRINGIFY(FOREIGN_TIMEOUT_S)

struct prepared {
    char *sql;
    MYSQL_STMT *statement;
};

struct session {
    MYSQL *connection;
    struct prepared cache[CACHED_STATEMENTS];
    size_t next_replaced;
};

static enum rc fail(struct err *err, unsigned code, const char *state, const char *reason)
{
    /* These states are for bad data, constraints, a view's check option, and a trigger's SIGNAL. */
    bool is_data = text_starts_with(state, "22") || text_starts_with(state, "23") ||
                   text_starts_with(state, "44");
    bool is_signalled = text_starts_with(state, "45") || code == ER_SIGNAL_EXCEPTION;

    if (code == ER_XAER_RMFAIL)
        reason =
            "the statement must not begin or commit a transaction, or change a table's definition";
    if (code == ER_DUP_ENTRY)
        return foreign_fail(err, FAULT_DUPLICATE, reason);
    if (code != ER_NON_UNIQ_ERROR && /* "ambiguous column", whose state is 23000 */
        (is_data || is_signalled || code == ER_NO_DEFAULT_FOR_FIELD ||
         code == WARN_DATA_TRUNCATED || code == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD ||
         code == MYSQL_CHECK_VIOLATED || code == ER_SUBQUERY_NO_1_ROW ||
         code == ER_VIEW_CHECK_FAILED || code == ER_NO_PARTITION_FOR_GIVEN_VALUE ||
         code == ER_CANT_AGGREGATE_2COLLATIONS))
        return foreign_fail(err, FAULT_VALUES, reason);
    return foreign_fail(err, FAULT_DATABASE, reason);
}

static enum rc fail_statement(MYSQL_STMT *statement, struct err *err)
{
    return fail(err, mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement),
                mysql_stmt_error(statement));
}

static void forget(struct prepared *prepared)
{
    if (prepared->statement != NULL)
        mysql_stmt_close(prepared->statement);
    g_free(prepared->sql);
    *prepared = (struct prepared){ 0 };
}

static void close_session(void *context)
{
    struct session *session = context;

    for (size_t i = 0; i < CACHED_STATEMENTS; i++)
        forget(&session->cache[i]);
    mysql_close(session->connection);
    g_free(session);
}

static void copy_rows(MYSQL_RES *result, struct list *rows)
{
    size_t width = mysql_num_fields(result);
    MYSQL_ROW values;

    while ((values = mysql_fetch_row(result)) != NULL) {
        const unsigned long *sizes = mysql_fetch_lengths(result);
        struct slice *row = foreign_add_row(rows, width);

        for (size_t i = 0; i < width; i++)
            row[i] = arena_copy(rows->arena, (struct slice){ values[i], sizes[i] });
    }
}

static enum rc query(void *context, const char *sql, struct list *rows, struct err *err)
{
    MYSQL *connection = ((struct session *)context)->connection;
    MYSQL_RES *result = mysql_query(connection, sql) == 0 ? mysql_use_result(connection) : NULL;

    if (result != NULL && rows != NULL)
        copy_rows(result, rows);
    mysql_free_result(result);
    if (mysql_errno(connection) == 0)
        return RC_OK;
    return fail(err, mysql_errno(connection), mysql_sqlstate(connection), mysql_error(connection));
}

static void *open_session(const struct db_url *url, struct err *err)
{
    struct session *session = g_new0(struct session, 1);

    session->connection = mysql_init(NULL);
    REQUIRE(session->connection != NULL);

    const char *problem = my_connect(session->connection, url, FOREIGN_TIMEOUT_S, 0);

    if (problem != NULL)
        foreign_fail(err, FAULT_DATABASE, problem);
    else if (query(session, SESSION_SETUP, NULL, err) == RC_OK)
        return session;
    close_session(session);
    return NULL;
}

/* Returns NULL if it fails. */
static MYSQL_STMT *prepare(struct session *session, const char *sql, struct err *err)
{
    for (size_t i = 0; i < CACHED_STATEMENTS; i++) {
        if (text_is(session->cache[i].sql, sql))
            return session->cache[i].statement;
    }

    struct prepared *prepared = &session->cache[session->next_replaced++ % CACHED_STATEMENTS];

    forget(prepared);
    prepared->statement = mysql_stmt_init(session->connection);
    REQUIRE(prepared->statement != NULL);
    if (mysql_stmt_prepare(prepared->statement, sql, strlen(sql)) != 0) {
        fail_statement(prepared->statement, err);
        return NULL;
    }
    prepared->sql = g_strdup(sql);
    return prepared->statement;
}

static void bind_value(MYSQL_BIND *bind, struct db_value *value)
{
    if (value->bytes.data != NULL) {
        bind->buffer_type = MYSQL_TYPE_STRING;
        bind->buffer = (void *)value->bytes.data;
        bind->buffer_length = value->bytes.size;
        bind->length = &bind->buffer_length;
    } else {
        bind->buffer_type = value->type == DB_INT ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_NULL;
        bind->buffer = &value->integer;
    }
}

/* A stored procedure can return several results. */
static bool skip_results(MYSQL_STMT *statement)
{
    int status = 0;

    for (; status == 0; status = mysql_stmt_next_result(statement)) {
        if (mysql_stmt_field_count(statement) > 0 && mysql_stmt_store_result(statement) == 0)
            mysql_stmt_free_result(statement);
    }
    return status < 0;
}

static enum rc run(void *context, const char *sql, struct db_args values, struct err *err)
{
    MYSQL_STMT *statement = prepare(context, sql, err);

    if (statement == NULL)
        return err->rc;
    if (mysql_stmt_param_count(statement) != values.count)
        return foreign_fail(err, FAULT_DATABASE,
                            "the statement does not have one ? for each value");

    MYSQL_BIND *binds = g_new0(MYSQL_BIND, values.count + 1);

    for (size_t i = 0; i < values.count; i++)
        bind_value(&binds[i], &values.values[i]);

    bool has_run = mysql_stmt_bind_param(statement, binds) == 0 &&
                   mysql_stmt_execute(statement) == 0 && skip_results(statement);

    g_free(binds);
    return has_run ? RC_OK : fail_statement(statement, err);
}

const struct foreign_driver foreign_mysql = { open_session, close_session, run, query, NULL };
