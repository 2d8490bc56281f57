/* The source `outbox`: a table in the shop's own database, each row of which is a request.
 *
 * A row is deleted once it is stored, and each look reads from the start. So there is no mark of
 * progress that a row which commits late could fall behind. */
#include "sources/source.h"

#include "base/hash.h"
#include "base/text.h"

#define ROWS_A_HAUL "200"
#define LONGEST_PATH 1000
#define SELECT_ROWS "SELECT id, method, path, body FROM bida_outbox "

#define CREATE_OUTBOX(id_type, body_type)                 \
    "CREATE TABLE IF NOT EXISTS bida_outbox (id " id_type \
    ", method VARCHAR(10) NOT NULL DEFAULT 'POST',"       \
    " path VARCHAR(500) NOT NULL, body " body_type ")"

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

static const void *read_settings(struct fields *entry, struct source *source)
{
    const char *url = foreign_read_url(entry, "url");

    (void)source;
    fields_require(entry, "url");
    return url;
}

static void *open_link(const struct source *source, struct err *err)
{
    const char *url = source->details;
    enum dialect dialect = foreign_dialect(url);
    struct foreign *db = foreign_open(url, err);

    /* A server that is set to READ UNCOMMITTED would show rows that are later rolled back. */
    if (db != NULL &&
        foreign_ensure_table(db, "bida_outbox", create_outbox[dialect], err) == RC_OK &&
        (dialect != DIALECT_MYSQL ||
         foreign_query(db, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", NULL, err) ==
             RC_OK))
        return db;
    foreign_close(db);
    return NULL;
}

static void close_link(void *db)
{
    foreign_close(db);
}

/* A receipt has " ID:HASH" for each row, so that a later row under an old id is not taken for it.
 */
static const char *mark_of(struct arena *arena, const struct slice *row)
{
    uint64_t hash = 0;

    for (enum outbox_column column = OUTBOX_METHOD; column < OUTBOX_WIDTH; column++)
        hash = hash_bytes(hash, row[column]);
    return arena_printf(arena, " %s:%016" PRIx64, row[OUTBOX_ID].data, hash);
}

static const char *clean(struct arena *arena, struct slice text, const char *usual)
{
    return text.data == NULL ? usual : text_excerpt(arena, text_trim(text), LONGEST_PATH);
}

static enum rc take(void *db, struct haul *haul, struct err *err)
{
    struct arena *arena = haul->finds.arena;
    struct list rows = list_in(arena);
    struct buf receipt = buf_in(arena);
    int64_t id;

    if (foreign_query(db, SELECT_ROWS "ORDER BY id LIMIT " ROWS_A_HAUL, &rows, err) != RC_OK)
        return err->rc;

    LIST_EACH (struct slice, row, &rows) {
        if (!text_to_int(row[OUTBOX_ID], &id))
            return err_set(err, RC_UNAVAILABLE,
                           "the column id of bida_outbox must be a whole number");

        struct find *find = haul_add(haul, row[OUTBOX_BODY]);

        find->method = text_upper(arena, clean(arena, row[OUTBOX_METHOD], "POST"));
        find->path = clean(arena, row[OUTBOX_PATH], "");
        buf_add_text(&receipt, mark_of(arena, row));
        haul->receipt = buf_text(&receipt);
    }
    return RC_OK;
}

static const char *ids_in(struct arena *arena, const char *receipt)
{
    struct buf ids = buf_in(arena);

    for (const char *mark = receipt; (mark = strchr(mark, ' ')) != NULL; mark++) {
        buf_add_text(&ids, mark == receipt ? "" : ",");
        buf_add(&ids, (struct slice){ mark + 1, strspn(mark + 1, "-0123456789") });
    }
    return buf_text(&ids);
}

/* One at a time: for a list, MySQL may scan a small table, and wait at rows that are not committed.
 */
static enum rc delete_rows(struct foreign *db, const struct list *rows, const char *receipt,
                           struct err *err)
{
    enum rc rc = foreign_query(db, "BEGIN", NULL, err);

    LIST_EACH (struct slice, row, rows) {
        if (rc == RC_OK && strstr(receipt, mark_of(rows->arena, row)) != NULL)
            rc = foreign_query(db,
                               arena_printf(rows->arena, "DELETE FROM bida_outbox WHERE id = %s",
                                            row[OUTBOX_ID].data),
                               NULL, err);
    }
    return rc == RC_OK ? foreign_query(db, "COMMIT", NULL, err) : rc;
}

static enum rc release(void *db, const char *receipt, struct err *err)
{
    struct arena *arena = arena_new();
    struct list rows = list_in(arena);
    const char *sql =
        arena_printf(arena, SELECT_ROWS "WHERE id IN (%s) ORDER BY id", ids_in(arena, receipt));
    enum rc rc = foreign_query(db, sql, &rows, err);

    if (rc == RC_OK && rows.count > 0)
        rc = delete_rows(db, &rows, receipt, err);
    arena_free(arena);
    return rc;
}

const struct source_type outbox_source = {
    .name = "outbox",
    .read_settings = read_settings,
    .has_lasting_receipts = true,
    .holds_requests = true,
    .open = open_link,
    .close = close_link,
    .take = take,
    .release = release,
};
