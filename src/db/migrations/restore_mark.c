#include "db/migrations/restore_mark.h"

#include "base/clock.h"
#include "db/migrations/copy_store.h"
#include "db/schema.h"

#define ONLY_ROW 1

#define COUNT_COLUMN(name, kind) \
    DB_COLUMN_AS(name, struct restore_mark, counts[kind], FIELD_INT64, COLUMN_CHANGING)

static const struct db_column columns[] = {
    DB_COLUMN(struct restore_mark, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct restore_mark, lost_from, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct restore_mark, lost_until, FIELD_INT64, COLUMN_CHANGING),
    COUNT_COLUMN("messages", UNDECIDED_MESSAGES),
    COUNT_COLUMN("promotions", UNDECIDED_PROMOTIONS),
    COUNT_COLUMN("campaigns", UNDECIDED_CAMPAIGNS),
    COUNT_COLUMN("records", UNDECIDED_RECORDS),
    COUNT_COLUMN("packets", UNDECIDED_PACKETS),
};

static const struct db_table table = DB_TABLE("bida_restores", struct restore_mark, columns);

struct restore_mark *restore_mark_read(struct db *db, struct arena *arena, enum db_locking locking)
{
    return list_first(db_fetch(db, arena, &table, DB_ARGS(db_int(ONLY_ROW)), locking));
}

void restore_mark_write(struct db *db, struct arena *arena, const struct restore_mark *mark)
{
    struct list rows = list_of(arena, mark);

    db_write(db, &table, DB_INSERT_OR_SET, &rows);
}

/* Ids are reserved from the date in microseconds, every few seconds while there is any work. The
 * last range ends a fraction of a second ahead of that date. */
static int64_t last_date_on_record(struct db *db)
{
    return db_query_int(db, "SELECT next_id FROM bida_sequence", DB_NO_ARGS) / US_PER_MS -
           SECOND_MS;
}

static enum rc mark(struct db *db, int64_t *date_ms, struct err *err)
{
    struct arena *arena = arena_new();

    db_begin(db);

    const struct restore_mark *earlier = restore_mark_read(db, arena, DB_LOCK);

    if (earlier == NULL || earlier->lost_until != 0) {
        *date_ms = *date_ms != 0 ? *date_ms : max_i64(1, last_date_on_record(db));
        restore_mark_write(db, arena, &(struct restore_mark){ ONLY_ROW, .lost_from = *date_ms });
    } else {
        *date_ms = earlier->lost_from;
    }

    enum rc rc = db_commit(db, err);

    arena_free(arena);
    return rc;
}

enum rc db_check_integrity(const char *url, struct err *err)
{
    const char *sql = "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1";
    struct db *db;

    if (db_open(url, DB_EXPORT, &db, err) != RC_OK)
        return err->rc;

    db_begin(db);
    if (db_query_int(db, sql, DB_NO_ARGS) != 1)
        db_fail(db, RC_INVALID, "it is damaged");

    enum rc rc = db_commit(db, err);

    db_close(db);
    return rc;
}

enum rc db_mark_restored(const char *url, int64_t *date_ms, struct err *err)
{
    struct db *db = NULL;
    enum rc rc = db_open_alone(url, DB_EXPORT, &db, err);

    /* A migration would make an empty store out of any database. */
    if (rc == RC_OK)
        rc = db_check_is_store(db, err);
    db_close(db);
    db = NULL;

    if (rc == RC_OK)
        rc = db_open_alone(url, DB_MAINTAIN, &db, err);
    if (rc == RC_OK)
        rc = db_migrate(db, &bida_schema, err);
    if (rc == RC_OK)
        rc = mark(db, date_ms, err);
    db_close(db);
    return rc;
}
