/* The source `outbox` reads a table in the shop's own database. Each row is a request.
 *
 * A row is deleted once it is stored, and each fetch reads from the start of the table. So a row
 * that is committed late cannot be missed. */
#include <glib.h>

#include "base/hash.h"
#include "base/text/text.h"
#include "transports/sources/source.h"

#define ROWS_PER_BATCH "200"
#define LONGEST_PATH 1000
#define SELECT_ROWS "SELECT id, method, path, body FROM bida_outbox "

#define CREATE_OUTBOX(id_type, body_type)                 \
    "CREATE TABLE IF NOT EXISTS bida_outbox (id " id_type \
    ", method VARCHAR(10) NOT NULL DEFAULT 'POST',"       \
    " path VARCHAR(500) NOT NULL, body " body_type ")"

struct connection {
    struct foreign *db;
    enum dialect dialect;
};

enum outbox_column {
    OUTBOX_ID,
    OUTBOX_METHOD,
    OUTBOX_PATH,
    OUTBOX_BODY,
    OUTBOX_WIDTH,
};

static const char *const create_outbox[DIALECT_COUNT] = {
    [DIALECT_SQLITE] = CREATE_OUTBOX("INTEGER PRIMARY KEY AUTOINCREMENT", "TEXT"),
    [DIALECT_MYSQL] = CREATE_OUTBOX("BIGINT AUTO_INCREMENT PRIMARY KEY",
                                    "MEDIUMTEXT") " ENGINE = InnoDB CHARACTER SET utf8mb4",
    [DIALECT_POSTGRES] = CREATE_OUTBOX("BIGSERIAL PRIMARY KEY", "TEXT"),
};

static const struct setting settings[] = {
    { "url", "The URL of the database that has the table bida_outbox.", SETTING_DATABASE },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct source *source)
{
    const char *url = foreign_read_url(entry, "url");

    (void)source;
    fields_require(entry, "url");
    return url;
}

static void close_connection(void *context)
{
    struct connection *connection = context;

    foreign_close(connection->db);
    g_free(connection);
}

static enum rc prepare(struct foreign *db, enum dialect dialect, struct err *err)
{
    if (foreign_ensure_table(db, "bida_outbox", create_outbox[dialect], err) != RC_OK ||
        foreign_check_engine(db, "bida_outbox", err) != RC_OK)
        return err->rc;

    /* A server that is set to READ UNCOMMITTED would show rows that are later rolled back.
     * At READ COMMITTED, one that logs statements would refuse to delete. */
    if (dialect == DIALECT_MYSQL)
        return foreign_query(db, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", NULL,
                             err);
    return RC_OK;
}

/* Returns a text that identifies the table, whichever URL reaches it, or NULL on an error. */
static const char *identity_of(struct arena *arena, struct foreign *db, const char *url)
{
    static const char *const identity_sql[DIALECT_COUNT] = {
        [DIALECT_SQLITE] = "SELECT file FROM pragma_database_list WHERE name = 'main'",
        [DIALECT_MYSQL] = "SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir, DATABASE())",
        [DIALECT_POSTGRES] =
            ("SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),"
             " current_database(), to_regclass('bida_outbox')::oid)"),
    };
    struct list rows = list_in(arena);
    struct err err;

    if (db == NULL || foreign_query(db, identity_sql[foreign_dialect(url)], &rows, &err) != RC_OK)
        return NULL;
    return rows.count == 0 ? NULL : ((const struct slice *)list_first(rows))->data;
}

/* If two sources read one table, the later one in the settings is refused, so all nodes agree. */
static enum rc check_only_reader(struct foreign *db, const struct source *source, struct err *err)
{
    struct arena *arena = arena_new();
    const char *own = identity_of(arena, db, source->details);
    enum rc rc = RC_OK;

    for (const struct source *other = source->earlier; other != NULL; other = other->earlier) {
        if (other->type != &outbox_source || own == NULL)
            continue;

        struct err unreachable;
        struct foreign *theirs = foreign_open(other->details, &unreachable);

        if (text_is(identity_of(arena, theirs, other->details), own)) {
            rc = err_set(err, RC_UNAVAILABLE,
                         "the source %s reads the same table, so every row would be applied twice",
                         other->name);
        }
        foreign_close(theirs);
    }
    arena_free(arena);
    return rc;
}

static void *open_connection(const struct source *source, struct err *err)
{
    const char *url = source->details;
    struct connection *connection = g_new0(struct connection, 1);

    connection->dialect = foreign_dialect(url);
    connection->db = foreign_open(url, err);
    if (connection->db != NULL && prepare(connection->db, connection->dialect, err) == RC_OK &&
        check_only_reader(connection->db, source, err) == RC_OK)
        return connection;
    close_connection(connection);
    return NULL;
}

/* An ack token has " ID:HASH" for each row. The hash tells apart a later row with the same id. */
static const char *row_token(struct arena *arena, const struct slice *row)
{
    uint64_t hash = 0;

    for (enum outbox_column column = OUTBOX_METHOD; column < OUTBOX_WIDTH; column++)
        hash = hash_bytes(hash, row[column]);
    return arena_printf(arena, " %s:%016" PRIx64, row[OUTBOX_ID].data, hash);
}

static enum rc select_rows(struct foreign *db, const char *ids, struct list *rows, struct err *err)
{
    return foreign_query(
        db, arena_printf(rows->arena, SELECT_ROWS "WHERE id IN (%s) ORDER BY id", ids), rows, err);
}

static const char *clean_text(struct arena *arena, struct slice text, const char *fallback)
{
    return text.data == NULL ? fallback : text_excerpt(arena, text_trim(text), LONGEST_PATH);
}

static const char *sizes_sql(const struct connection *connection, const struct source_batch *batch)
{
    struct buf sql = buf_in(batch->items.arena);

    buf_printf(&sql, "SELECT id, LENGTH(%s) FROM bida_outbox WHERE 1 = 1",
               connection->dialect == DIALECT_POSTGRES ? "body::text" : "body");
    LIST_EACH (const char, path, &batch->skipped_paths)
        buf_printf(&sql, " AND TRIM(path) <> '%s'", path);
    buf_add_text(&sql, " ORDER BY id LIMIT " ROWS_PER_BATCH);
    return buf_text(&sql);
}

/* It asks for the sizes first, so that a few large rows can make a batch by themselves. */
static enum rc read_rows(const struct connection *connection, const struct source_batch *batch,
                         struct list *rows, struct err *err)
{
    struct list sizes = list_in(rows->arena);
    struct buf ids = buf_in(rows->arena);
    int64_t bytes = 0;

    if (foreign_query(connection->db, sizes_sql(connection, batch), &sizes, err) != RC_OK)
        return err->rc;

    for (size_t i = 0; i < sizes.count && bytes < (int64_t)SOURCE_BATCH_MAX_BYTES; i++) {
        const struct slice *row = sizes.items[i];
        int64_t number;

        if (!text_to_int(row[0], &number))
            return err_set(err, RC_UNAVAILABLE,
                           "the column id of bida_outbox must be a whole number");
        buf_printf(&ids, "%s%" PRId64, i == 0 ? "" : ",", number);
        bytes += text_to_int(row[1], &number) ? number : 0;
    }
    return sizes.count == 0 ? RC_OK : select_rows(connection->db, buf_text(&ids), rows, err);
}

static enum rc fetch(void *connection, struct source_batch *batch, struct err *err)
{
    struct arena *arena = batch->items.arena;
    struct list rows = list_in(arena);
    struct buf ack_token = buf_in(arena);

    if (read_rows(connection, batch, &rows, err) != RC_OK)
        return err->rc;

    LIST_EACH (struct slice, row, &rows) {
        struct source_item *item = source_batch_add(batch, row[OUTBOX_BODY]);

        item->method = text_upper(arena, clean_text(arena, row[OUTBOX_METHOD], "POST"));
        item->path = clean_text(arena, row[OUTBOX_PATH], "");
        buf_add_text(&ack_token, row_token(arena, row));
        batch->ack_token = buf_text(&ack_token);
    }
    return RC_OK;
}

static const char *ids_in(struct arena *arena, const char *ack_token)
{
    struct buf ids = buf_in(arena);

    for (const char *token = ack_token; (token = strchr(token, ' ')) != NULL; token++) {
        buf_add_text(&ids, token == ack_token ? "" : ",");
        buf_add(&ids, (struct slice){ token + 1, strspn(token + 1, "-0123456789") });
    }
    return buf_text(&ids);
}

/* Rows are deleted one at a time. For a list of ids, MySQL may scan a small table, and wait at rows
 * that are not committed. */
static enum rc delete_rows(struct foreign *db, const struct list *rows, const char *ack_token,
                           struct err *err)
{
    enum rc rc = foreign_query(db, "BEGIN", NULL, err);

    LIST_EACH (struct slice, row, rows) {
        if (rc == RC_OK && strstr(ack_token, row_token(rows->arena, row)) != NULL)
            rc = foreign_query(db,
                               arena_printf(rows->arena, "DELETE FROM bida_outbox WHERE id = %s",
                                            row[OUTBOX_ID].data),
                               NULL, err);
    }
    return rc == RC_OK ? foreign_query(db, "COMMIT", NULL, err) : rc;
}

static enum rc ack(void *connection, const char *ack_token, struct err *err)
{
    struct foreign *db = ((struct connection *)connection)->db;
    struct arena *arena = arena_new();
    struct list rows = list_in(arena);
    enum rc rc = select_rows(db, ids_in(arena, ack_token), &rows, err);

    if (rc == RC_OK && rows.count > 0)
        rc = delete_rows(db, &rows, ack_token, err);
    arena_free(arena);
    return rc;
}

const struct source_type outbox_source = {
    .name = "outbox",
    .settings = settings,
    .read_settings = read_settings,
    .has_durable_tokens = true,
    .has_requests = true,
    .open = open_connection,
    .close = close_connection,
    .fetch = fetch,
    .ack = ack,
};
