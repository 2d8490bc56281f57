#include "db/postgres/connection.h"

#include <poll.h>

#include "base/clock.h"
#include "base/os/log.h"
#include "base/text/text.h"

#define MIN_VERSION 120000
#define MAX_UNREAD 256

/* bida always reads by key or along one index. A queue's tables change between empty and huge
 * faster than their statistics are updated, so the planner's other choices are turned off. */
#define PLANNER_SETUP                                                                             \
    "SELECT set_config(name, 'off', false) FROM unnest(ARRAY['enable_seqscan',"                   \
    " 'enable_bitmapscan', 'enable_hashjoin', 'enable_mergejoin', 'enable_sort', 'jit']) AS name" \
    " UNION ALL SELECT set_config('plan_cache_mode', 'force_generic_plan', false)"

/* With these, the server notices a dead machine and frees its slots within 30 seconds. */
#define KEEPALIVE_SETUP                                      \
    "SELECT set_config('tcp_keepalives_idle', '10', false)," \
    " set_config('tcp_keepalives_interval', '5', false),"    \
    " set_config('tcp_keepalives_count', '4', false)"

#define BRIEF_LOCK_SETUP \
    "SELECT set_config('lock_timeout', '" G_STRINGIFY(DB_LOCK_WAIT_MS) "', false)"
#define WRITER_TIMEOUTS_SETUP \
    BRIEF_LOCK_SETUP ", " PG_SECONDS(idle_in_transaction_session_timeout, IDLE_WRITER_TIMEOUT_S)

#define LOCK_NAME "hashtext('bida ' || current_schema()), ?::int"

struct pg_statement {
    const char *name;
    const char *sql;
    int64_t prepared_on; /* the number of the connection */
};

struct session {
    PGconn *connection;
    int64_t connection_number;

    /* Each unread result has an entry, which is the statement that it prepares or NULL. */
    struct pg_statement *unread[MAX_UNREAD];
    size_t unread_count;
};

enum rc pg_parse_url(struct arena *arena, const char *text, struct db_url *url, struct err *err)
{
    PQconninfoOption *options = PQconndefaults();
    struct list known = list_in(arena);

    for (const PQconninfoOption *option = options; option && option->keyword != NULL; option++)
        list_append(&known, arena_strdup(arena, option->keyword));
    PQconninfoFree(options);
    return db_url_parse(arena, text, list_slots(&known), known.count, url, err);
}

void pg_disconnect(struct db *db)
{
    struct session *session = db->session;

    PQfinish(session->connection);
    session->connection = NULL;
    session->unread_count = 0;
}

static int socket_of(const struct db *db)
{
    const struct session *session = db->session;

    return PQsocket(session->connection);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

PGconn *pg_connect(const struct db_url *url)
{
    struct arena *arena = arena_new();
    const struct text_pair usual[] = {
        { "user", url->user },
        { "password", url->password },
        { "host", url->host },
        { "port", url->port },
        { "dbname", url->database },
        { "connect_timeout", G_STRINGIFY(CONNECT_TIMEOUT_S) },
        { "application_name", "bida" },
        { "client_encoding", "UTF8" },
        { "sslmode", db_url_tls_mode(url) },
    };
    size_t count = COUNT_OF(usual) + url->options.count;
    const char **names = arena_zalloc(arena, (count + 1) * sizeof *names);
    const char **values = arena_zalloc(arena, (count + 1) * sizeof *values);

    /* Where a name comes twice, the later one counts. */
    for (size_t i = 0; i < count; i++) {
        const struct text_pair *pair =
            i < COUNT_OF(usual) ? &usual[i] : url->options.items[i - COUNT_OF(usual)];

        names[i] = pair->name;
        values[i] = pair->value;
    }

    PGconn *connection = PQconnectdbParams(names, values, 0);

    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    arena_free(arena);
    return connection;
}

static void set_up_session(struct db *db)
{
    db_query_int(db, PLANNER_SETUP, DB_NO_ARGS);
    db_query_int(db, PG_DURABILITY_SETUP, DB_NO_ARGS);
    db_query_int(db, KEEPALIVE_SETUP, DB_NO_ARGS);
    if (remote_has_timeouts(db))
        db_query_int(db, "SELECT " PG_TIMEOUTS(LOCK_TIMEOUT_S, IDLE_TIMEOUT_S), DB_NO_ARGS);
    if (db->access == DB_READ_WRITE)
        db_query_int(db, WRITER_TIMEOUTS_SETUP, DB_NO_ARGS);

    if (db->access == DB_MAINTAIN &&
        db_query_int(db, "SELECT (current_setting('fsync') = 'off')::int", DB_NO_ARGS) == 1)
        log_line(LOG_WARN, "the database has fsync off, so a power cut can lose acknowledged work");
}

/* Returns why the connection cannot be used, or NULL. */
static const char *find_problem(PGconn *connection)
{
    if (PQstatus(connection) != CONNECTION_OK)
        return PQerrorMessage(connection);

    const char *encoding = PQparameterStatus(connection, "server_encoding");

    if (PQserverVersion(connection) < MIN_VERSION)
        return "bida needs PostgreSQL 12 or later";
    if (encoding != NULL && strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0)
        return "bida needs a database whose encoding is UTF8";
    if (PQsetnonblocking(connection, 1) != 0 || !PQenterPipelineMode(connection))
        return PQerrorMessage(connection);
    return NULL;
}

static void connect_to_server(struct db *db)
{
    struct session *session = db->session;

    session->connection = pg_connect(&db->url);
    session->connection_number++;

    const char *problem = find_problem(session->connection);

    if (problem != NULL)
        remote_fail(db, FAULT_UNREACHABLE, problem);
    else
        set_up_session(db);
    if (db_failed(db))
        pg_disconnect(db);
}

const char *pg_number_placeholders(struct arena *arena, const char *sql)
{
    struct buf out = buf_in(arena);
    int64_t count = 0;

    for (const char *placeholder; (placeholder = db_next_placeholder(sql)) != NULL;
         sql = placeholder + 1) {
        buf_add(&out, slice_between(sql, placeholder));
        buf_add_char(&out, '$');
        buf_add_int(&out, ++count);
    }
    buf_add_text(&out, sql);
    return buf_text(&out);
}

static struct pg_statement *statement_for(struct db *db, const char *sql)
{
    struct pg_statement *statement = map_get(&db->statements, slice_of(sql));

    if (statement == NULL) {
        const char *with_array = text_replace(db->arena, sql, "IN (?)", "= ANY (?)");

        statement = arena_zalloc(db->arena, sizeof *statement);
        statement->name = arena_printf(db->arena, "bida%zu", db->statements.count + 1);
        statement->sql = pg_number_placeholders(db->arena, db_expand(db, with_array));
        map_put(&db->statements, slice_of(sql), statement);
    }
    return statement;
}

static void note_lost(struct db *db)
{
    struct session *session = db->session;

    remote_fail(db, FAULT_LOST, PQerrorMessage(session->connection));
}

void pg_send(struct db *db, const char *sql, const struct pg_params *params,
             struct db_reader *reader)
{
    struct session *session = db->session;
    struct pg_statement *statement = statement_for(db, sql);
    bool is_sent = true;

    if (session->unread_count + 2 > MAX_UNREAD)
        pg_collect(db, NULL);
    if (db_failed(db))
        return;

    if (statement->prepared_on != session->connection_number) {
        statement->prepared_on = session->connection_number;
        session->unread[session->unread_count++] = statement;
        is_sent = PQsendPrepare(session->connection, statement->name, statement->sql, params->count,
                                params->types);
    }
    session->unread[session->unread_count++] = NULL;
    db->statement_count++;
    if (!is_sent || !PQsendQueryPrepared(session->connection, statement->name, params->count,
                                         params->values, params->sizes, params->formats, PG_BINARY))
        note_lost(db);
    if (reader != NULL && !db_failed(db))
        pg_collect(db, reader);
}

/* Waits until a result can be read. Returns false if the connection has been dropped. */
static bool await_result(struct db *db)
{
    struct session *session = db->session;
    int timeout_ms = remote_has_timeouts(db) ? REPLY_TIMEOUT_S * SECOND_MS : -1;

    while (session->connection != NULL) {
        int unsent = PQflush(session->connection);
        struct pollfd socket = { socket_of(db), POLLIN | (unsent == 1 ? POLLOUT : 0), 0 };

        if (unsent >= 0 && !PQisBusy(session->connection))
            return true;
        if (unsent >= 0 && socket.fd >= 0 && poll(&socket, 1, timeout_ms) == 0)
            remote_fail(db, FAULT_UNREACHABLE, "it has stopped answering");
        else if (unsent < 0 || !PQconsumeInput(session->connection))
            note_lost(db);
    }
    return false;
}

static enum remote_fault classify(const char *state)
{
    static const struct {
        const char *prefix;
        enum remote_fault fault;
    } states[] = {
        { "23505", FAULT_CONTENTION }, /* unique_violation */
        { "40001", FAULT_CONTENTION }, /* serialization_failure */
        { "40P01", FAULT_CONTENTION }, /* deadlock_detected */
        { "55P03", FAULT_CONTENTION }, /* lock_not_available */
        { "25006", FAULT_READ_ONLY },  /* read_only_sql_transaction */
        { "25P03", FAULT_LOST },       /* idle_in_transaction_session_timeout */
        { "25P04", FAULT_LOST },       /* transaction_timeout */
        { "08", FAULT_LOST },          /* connection_exception */
        { "57P", FAULT_LOST },         /* a shutdown, or an administrator's kill */
        { "57", FAULT_RESOURCES },     /* cancelled, as by statement_timeout */
        { "53", FAULT_RESOURCES },     /* insufficient_resources */
        { "58", FAULT_RESOURCES },     /* system_error */
    };

    if (state == NULL)
        return FAULT_LOST; /* libpq's own errors have no state */
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (text_starts_with(state, states[i].prefix))
            return states[i].fault;
    }
    return FAULT_OTHER;
}

static void note_error(struct db *db, const PGresult *result, bool is_last_statement)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    /* When the server refuses a statement, it skips the COMMIT that was sent after it. */
    if (state != NULL && !is_last_statement)
        db->is_committing = false;
    remote_fail(db, classify(state), message != NULL ? message : PQresultErrorMessage(result));
}

static struct db_value read_value(const PGresult *result, int row, int column)
{
    struct slice bytes = { PQgetvalue(result, row, column),
                           (size_t)PQgetlength(result, row, column) };
    Oid type = PQftype(result, column);

    if (PQgetisnull(result, row, column))
        return db_text(NULL);
    if (type != PG_INT2 && type != PG_INT4 && type != PG_INT8)
        return db_bytes(bytes);

    uint64_t integer = (signed char)bytes.data[0] < 0 ? UINT64_MAX : 0;

    for (size_t i = 0; i < bytes.size; i++)
        integer = integer << 8 | (unsigned char)bytes.data[i];
    return db_int((int64_t)integer);
}

static void read_rows(const PGresult *result, struct db_reader *reader)
{
    struct db_value values[DB_MAX_COLUMNS];
    int width = PQnfields(result);

    REQUIRE(width <= DB_MAX_COLUMNS);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < width; column++)
            values[column] = read_value(result, row, column);
        reader->take(reader, values, (size_t)width);
    }
}

/* libpq gives each statement's result and then NULL. */
static void read_result(struct db *db, struct pg_statement *prepared, bool is_last,
                        struct db_reader *reader)
{
    struct session *session = db->session;
    PGresult *result;

    while (await_result(db) && (result = PQgetResult(session->connection)) != NULL) {
        ExecStatusType status = PQresultStatus(result);

        if (prepared != NULL && status != PGRES_COMMAND_OK)
            prepared->prepared_on = 0;
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            note_error(db, result, is_last);
        else if (status == PGRES_TUPLES_OK && is_last && reader != NULL)
            read_rows(result, reader);
        PQclear(result);
    }
}

void pg_collect(struct db *db, struct db_reader *reader)
{
    struct session *session = db->session;

    if (session->connection == NULL)
        return;
    if (!PQpipelineSync(session->connection))
        note_lost(db);

    for (size_t i = 0; i < session->unread_count; i++)
        read_result(db, session->unread[i], i + 1 == session->unread_count, reader);
    session->unread_count = 0;

    if (await_result(db))
        PQclear(PQgetResult(session->connection)); /* the result of the sync */
}

void pg_rollback(struct db *db)
{
    struct session *session = db->session;

    if (session->unread_count > 0)
        pg_collect(db, NULL);
    if (session->connection == NULL)
        return;

    if (!PQsendQueryParams(session->connection, "ROLLBACK", 0, NULL, NULL, NULL, NULL, PG_BINARY)) {
        note_lost(db);
        return;
    }
    session->unread[session->unread_count++] = NULL;
    pg_collect(db, NULL);
}

const struct db_remote pg_remote = {
    .session_size = sizeof(struct session),
    .clock_sql = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
    .try_lock_sql = "SELECT pg_try_advisory_lock(" LOCK_NAME ")::int",
    .unlock_sql = "SELECT pg_advisory_unlock(" LOCK_NAME ")::int",
    .is_locked_sql = "SELECT (NOT pg_try_advisory_xact_lock_shared(" LOCK_NAME "))::int",
    .brief_definitions_sql = BRIEF_LOCK_SETUP,
    .socket = socket_of,
    .connect = connect_to_server,
    .disconnect = pg_disconnect,
};
