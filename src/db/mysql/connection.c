#include "db/mysql/connection.h"

#include <errmsg.h>
#include <glib.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/os/log.h"
#include "base/text/text.h"

/* These are the first versions that have SKIP LOCKED. */
#define MIN_MYSQL_VERSION 80001
#define MIN_MARIADB_VERSION 100600

/* The largest payload, in hexadecimal, must fit in one statement. */
#define MIN_PACKET_LIMIT (12 * MIB)

/* Each server's headers lack the other's numbers. */
#define MARIADB_CONNECTION_KILLED 1927
#define MYSQL_IDLE_TIMEOUT 4031
#define MYSQL_LOCK_NOWAIT 3572
#define MYSQL_QUERY_TIMEOUT 3024
#define READ_ONLY_MODE 1836

/* A lock's name is global to the server, and has at most 64 characters. */
#define LOCK_NAME "CONCAT('bida ', CRC32(DATABASE()), LEFT(DATABASE(), 40), ' ', ?)"

#define SESSION_SETUP                                                                    \
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1," \
    " time_zone = '+00:00', completion_type = 'NO_CHAIN'"

enum tls_mode {
    TLS_DISABLE,
    TLS_PREFER,
    TLS_REQUIRE,
    TLS_VERIFY_FULL,
    TLS_MODE_COUNT,
};

static const char *const tls_modes[TLS_MODE_COUNT] = { "disable", "prefer", "require",
                                                       "verify-full" };

struct session {
    MYSQL *connection;
    struct buf batch; /* in an arena of its own */
    size_t batch_count;
};

/* Returns TLS_MODE_COUNT if the URL names a mode that does not exist. */
static enum tls_mode tls_mode_of(const struct db_url *url)
{
    const char *name = db_url_tls_mode(url);
    enum tls_mode mode = 0;

    if (name == NULL)
        return db_url_option(url, "socket") != NULL ? TLS_DISABLE : TLS_PREFER;
    while (mode < TLS_MODE_COUNT && strcmp(name, tls_modes[mode]) != 0)
        mode++;
    return mode;
}

enum rc my_parse_url(struct arena *arena, const char *text, struct db_url *url, struct err *err)
{
    static const char *const options[] = { "socket", "sslmode", "sslrootcert", "sslcert",
                                           "sslkey" };

    if (db_url_parse(arena, text, options, COUNT_OF(options), url, err) != RC_OK)
        return err->rc;
    if (tls_mode_of(url) != TLS_MODE_COUNT)
        return RC_OK;
    return err_set(err, RC_INVALID, "sslmode must be one of %s",
                   text_join(arena, tls_modes, TLS_MODE_COUNT));
}

static void clear_batch(struct session *session)
{
    if (session->connection == NULL || session->batch.capacity > 2 * MYSQL_BATCH_SIZE) {
        arena_free(session->batch.arena);
        session->batch = buf_in(NULL);
    }
    session->batch.size = 0;
    session->batch_count = 0;
}

void my_disconnect(struct db *db)
{
    struct session *session = db->session;

    mysql_close(session->connection);
    session->connection = NULL;
    clear_batch(session);
}

static int socket_of(const struct db *db)
{
    const struct session *session = db->session;

    return session->connection == NULL ? -1 : (int)mysql_get_socket(session->connection);
}

static void set_options(MYSQL *connection, const struct db_url *url, unsigned timeout_s)
{
    unsigned connect_s = CONNECT_TIMEOUT_S;
    unsigned reads_local_files = 0;
    my_bool encrypts = tls_mode_of(url) != TLS_DISABLE;
    my_bool verifies = tls_mode_of(url) == TLS_VERIFY_FULL;

    /* By default the library takes "localhost" to mean a socket, and ignores the port. */
    unsigned protocol =
        db_url_option(url, "socket") != NULL ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;

    mysql_options(connection, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &reads_local_files);
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &connect_s);
    if (timeout_s > 0) {
        mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &timeout_s);
        mysql_options(connection, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    }

    if (encrypts) {
        mysql_ssl_set(connection, db_url_option(url, "sslkey"), db_url_option(url, "sslcert"),
                      db_url_option(url, "sslrootcert"), NULL, NULL);
    }
    mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &encrypts);
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
}

const char *my_connect(MYSQL *connection, const struct db_url *url, unsigned timeout_s,
                       unsigned long flags)
{
    const char *socket = db_url_option(url, "socket");
    unsigned port = url->port == NULL ? 0 : (unsigned)strtoul(url->port, NULL, 10);

    set_options(connection, url, timeout_s);
    if (mysql_real_connect(connection, socket != NULL ? NULL : url->host, url->user, url->password,
                           url->database, port, socket, flags) == NULL)
        return mysql_error(connection);

    /* Some versions of the library go on without TLS when the server has none. */
    if (tls_mode_of(url) >= TLS_REQUIRE && mysql_get_ssl_cipher(connection) == NULL)
        return "sslmode asks for TLS, and the server does not offer it";
    return NULL;
}

static void warn_if_not_durable(struct db *db)
{
    /* With a binary log, InnoDB relies on that log being synced, unless MariaDB is set to 3. */
    const char *counts_on_log_sql = "SELECT @@log_bin AND @@sync_binlog <> 1"
                                    " AND @@innodb_flush_log_at_trx_commit <> 3";
    const char *setting = NULL;

    if (db_query_int(db, "SELECT @@innodb_flush_log_at_trx_commit IN (0, 2)", DB_NO_ARGS) == 1)
        setting = "innodb_flush_log_at_trx_commit";
    else if (db_query_int(db, counts_on_log_sql, DB_NO_ARGS) == 1)
        setting = "sync_binlog";

    if (setting != NULL)
        log_line(LOG_WARN, "the database's %s is not 1, so a crash can lose acknowledged work",
                 setting);
}

static void set_up_session(struct db *db)
{
    buf_add_text(my_statement(db), SESSION_SETUP);
    buf_printf(my_statement(db), "SET SESSION TRANSACTION ISOLATION LEVEL %s",
               db->access == DB_READ_ONLY ? "REPEATABLE READ" : "READ COMMITTED");
    if (db->access == DB_READ_WRITE) {
        buf_printf(my_statement(db),
                   "SET SESSION innodb_lock_wait_timeout = %d, lock_wait_timeout = %d,"
                   " wait_timeout = %d /*M!, idle_transaction_timeout = %d */",
                   LOCK_TIMEOUT_S, LOCK_TIMEOUT_S, IDLE_TIMEOUT_S, IDLE_WRITER_TIMEOUT_S);
    }

    int64_t packet_limit = db_query_int(db, "SELECT @@max_allowed_packet", DB_NO_ARGS);

    if (!db_failed(db) && packet_limit < (int64_t)MIN_PACKET_LIMIT)
        remote_fail(db, FAULT_UNREACHABLE, "bida needs a max_allowed_packet of 12M or more");

    if (db->access == DB_MAINTAIN)
        warn_if_not_durable(db);
}

static void connect_to_server(struct db *db)
{
    struct session *session = db->session;

    session->connection = mysql_init(NULL);
    REQUIRE(session->connection != NULL);

    unsigned timeout_s = remote_has_timeouts(db) ? REPLY_TIMEOUT_S : 0;
    const char *problem =
        my_connect(session->connection, &db->url, timeout_s, CLIENT_MULTI_STATEMENTS);

    if (problem == NULL &&
        mysql_get_server_version(session->connection) <
            (mariadb_connection(session->connection) ? MIN_MARIADB_VERSION : MIN_MYSQL_VERSION))
        problem = "bida needs MySQL 8.0 or MariaDB 10.6, or later";

    if (problem != NULL)
        remote_fail(db, FAULT_UNREACHABLE, problem);
    else
        set_up_session(db);
    if (db_failed(db))
        my_disconnect(db);
}

struct buf *my_statement(struct db *db)
{
    struct session *session = db->session;

    if (session->batch.size >= MYSQL_BATCH_SIZE)
        my_flush(db, NULL);
    if (session->batch.arena == NULL)
        session->batch.arena = arena_new();
    if (session->batch_count++ > 0)
        buf_add_char(&session->batch, ';');
    db->statement_count++;
    return &session->batch;
}

static bool is_client_error(unsigned code)
{
    return (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
           (code >= CER_MIN_ERROR && code <= CER_MAX_ERROR);
}

static enum remote_fault classify(unsigned code)
{
    switch (code) {
    case ER_DUP_ENTRY:
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case MYSQL_LOCK_NOWAIT:
    case ER_CHECKREAD:
        return FAULT_CONTENTION;
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case MARIADB_CONNECTION_KILLED:
    case MYSQL_IDLE_TIMEOUT:
        return FAULT_LOST;
    case ER_OPTION_PREVENTS_STATEMENT:
    case READ_ONLY_MODE:
    case ER_INNODB_READ_ONLY:
    case ER_OPEN_AS_READONLY:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
        return FAULT_READ_ONLY;
    case ER_BINLOG_STMT_MODE_AND_ROW_ENGINE:
    case ER_DISK_FULL:
    case ER_RECORD_FILE_FULL:
    case ER_OUTOFMEMORY:
    case ER_OUT_OF_RESOURCES:
    case ER_ERROR_ON_WRITE:
    case ER_GET_ERRNO:
    case ER_STATEMENT_TIMEOUT:
    case MYSQL_QUERY_TIMEOUT:
        return FAULT_RESOURCES;
    default:
        return is_client_error(code) ? FAULT_LOST : FAULT_OTHER;
    }
}

static void note_error(struct db *db, bool is_last_statement)
{
    struct session *session = db->session;
    unsigned code = mysql_errno(session->connection);
    enum remote_fault fault = classify(code);

    /* That is how db_limit_lock_wait ends a wait. */
    if ((code == ER_STATEMENT_TIMEOUT || code == MYSQL_QUERY_TIMEOUT) && *db->locked_table != '\0')
        fault = FAULT_CONTENTION;

    /* A definition cannot be rolled back, so an interrupted migration repeats its last one. */
    if (db->access == DB_MAINTAIN && is_last_statement &&
        (code == ER_TABLE_EXISTS_ERROR || code == ER_DUP_FIELDNAME || code == ER_DUP_KEYNAME))
        return;

    /* When the server refuses a statement, it skips the COMMIT that was sent after it. */
    if (fault != FAULT_LOST && !is_last_statement)
        db->is_committing = false;
    remote_fail(db, fault, mysql_error(session->connection));
}

static void read_rows(MYSQL_RES *result, struct db_reader *reader)
{
    struct db_value values[DB_MAX_COLUMNS];
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    size_t width = mysql_num_fields(result);
    MYSQL_ROW row;

    REQUIRE(width <= DB_MAX_COLUMNS);
    while ((row = mysql_fetch_row(result)) != NULL) {
        const unsigned long *sizes = mysql_fetch_lengths(result);

        for (size_t i = 0; i < width; i++) {
            struct slice bytes = { row[i], sizes[i] };
            int64_t integer;

            if (row[i] != NULL && IS_NUM(fields[i].type) && text_to_int(bytes, &integer))
                values[i] = db_int(integer);
            else
                values[i] = db_bytes(bytes);
        }
        reader->take(reader, values, width);
    }
}

/* Returns how many of the statements succeeded. */
static size_t send_batch(struct session *session, struct db_reader *reader)
{
    MYSQL *connection = session->connection;
    int status = mysql_real_query(connection, session->batch.data, session->batch.size);
    size_t done = 0;

    for (; status == 0; status = mysql_next_result(connection)) {
        MYSQL_RES *result = mysql_use_result(connection);

        if (result != NULL && reader != NULL && done + 1 == session->batch_count)
            read_rows(result, reader);
        mysql_free_result(result);
        if (mysql_errno(connection) != 0)
            break;
        done++;
    }
    return done;
}

void my_flush(struct db *db, struct db_reader *reader)
{
    struct session *session = db->session;

    if (!db_failed(db)) {
        int64_t sent_at_ms = clock_steady_ms();
        size_t done = send_batch(session, reader);

        /* The library reports its time-out as a lost connection. */
        if (done < session->batch_count && remote_has_timeouts(db) &&
            classify(mysql_errno(session->connection)) == FAULT_LOST &&
            clock_steady_ms() - sent_at_ms >= REPLY_TIMEOUT_S * SECOND_MS)
            remote_fail(db, FAULT_UNREACHABLE, "it has stopped answering");
        else if (done < session->batch_count)
            note_error(db, done + 1 == session->batch_count);
    }
    clear_batch(session);
}

void my_rollback(struct db *db)
{
    struct session *session = db->session;

    clear_batch(session);
    if (session->connection != NULL && mysql_query(session->connection, "ROLLBACK") != 0)
        my_disconnect(db);
}

const struct db_remote my_remote = {
    .session_size = sizeof(struct session),
    .clock_sql = "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
    .try_lock_sql = "SELECT GET_LOCK(" LOCK_NAME ", 0)",
    .is_locked_sql = "SELECT IS_USED_LOCK(" LOCK_NAME ") IS NOT NULL",
    .unlock_sql = "SELECT RELEASE_LOCK(" LOCK_NAME ")",
    .brief_definitions_sql = "SET SESSION lock_wait_timeout = " G_STRINGIFY(LOCK_TIMEOUT_S),
    .socket = socket_of,
    .connect = connect_to_server,
    .disconnect = my_disconnect,
};
