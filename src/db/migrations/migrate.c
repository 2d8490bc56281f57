#include "db/schema.h"

#include "base/os/log.h"
#include "db/internal.h"

/* It has a row for each migration that has begun. Only MySQL can be left with steps to do. */
#define CREATE_SCHEMA_TABLE                    \
    "CREATE TABLE IF NOT EXISTS bida_schema (" \
    "  version {id} PRIMARY KEY,"              \
    "  steps_left BIGINT NOT NULL DEFAULT 0"   \
    ") {table}"

struct progress {
    int64_t version;
    int64_t steps_left;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct progress, version, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct progress, steps_left, FIELD_INT64, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_schema", struct progress, columns);

static struct progress read_progress(struct db *db)
{
    const struct progress *latest =
        list_first(db_select(db, db->arena, &table, "ORDER BY version DESC LIMIT 1", DB_NO_ARGS));

    return latest == NULL ? (struct progress){ 0 } : *latest;
}

static void run_step(struct db *db, const struct db_step *step)
{
    const char *sql = step->sql;

    if (step->only_on != 0 && (step->only_on & 1U << db->driver->dialect) == 0)
        return;
    if (step->only_where != NULL && db->driver->has_partial_indexes)
        sql = arena_printf(db->arena, "%s WHERE %s", sql, step->only_where);
    db_exec(db, sql, DB_NO_ARGS);
}

/* Runs the rest of a migration in one transaction, or one step if the store cannot roll it back. */
static enum rc advance(struct db *db, const struct db_migration *migration,
                       struct progress *progress, struct err *err)
{
    struct list rows = list_of(db->arena, progress);

    db_begin(db);
    do {
        run_step(db, &migration->steps[migration->step_count - (size_t)progress->steps_left--]);
    } while (progress->steps_left > 0 && db->driver->can_roll_back_definitions);
    db_write(db, &table, DB_INSERT_OR_SET, &rows);

    if (db_commit(db, err) != RC_OK) {
        return err_wrap(err, "cannot migrate the store %s to version %" PRId64, db->name,
                        progress->version);
    }
    if (progress->steps_left == 0)
        log_line(LOG_INFO, "store migrated version=%" PRId64, progress->version);
    return RC_OK;
}

static enum rc refuse_newer(const struct db *db, const struct db_schema *schema, int64_t version,
                            struct err *err)
{
    if (version <= (int64_t)schema->version)
        return RC_OK;
    return err_set(err, RC_UNAVAILABLE,
                   "the store %s has version %" PRId64
                   ", from a newer bida; this one knows versions up to %zu",
                   db->name, version, schema->version);
}

static bool is_behind(struct progress progress, const struct db_schema *schema)
{
    return progress.steps_left > 0 || progress.version < (int64_t)schema->version;
}

/* Locks or unlocks the nodes' slots. A SQLite store has none, because its file is locked. */
static enum rc change_slot_locks(struct db *db, void (*change)(struct db *db), struct err *err)
{
    if (!db_is_shared(db))
        return RC_OK;

    db_begin(db);
    change(db);
    if (db_commit(db, err) != RC_OK)
        return err_wrap(err, "cannot migrate the store %s", db->name);
    return RC_OK;
}

static enum rc catch_up(struct db *db, const struct db_schema *schema, struct progress progress,
                        struct err *err)
{
    if (change_slot_locks(db, remote_lock_slots, err) != RC_OK)
        return err->rc;

    while (is_behind(progress, schema)) {
        if (progress.steps_left == 0)
            progress.steps_left = (int64_t)schema->migrations[progress.version++]->step_count;
        if (advance(db, schema->migrations[progress.version - 1], &progress, err) != RC_OK)
            return err->rc;
    }
    return change_slot_locks(db, remote_unlock_slots, err);
}

enum rc db_migrate(struct db *db, const struct db_schema *schema, struct err *err)
{
    db_begin(db);
    if (db_is_shared(db))
        remote_lock_for_migration(db);
    db_exec(db, CREATE_SCHEMA_TABLE, DB_NO_ARGS);

    struct progress progress = read_progress(db);

    if (db_commit(db, err) != RC_OK)
        return err_wrap(err, "cannot read the store %s", db->name);
    if (refuse_newer(db, schema, progress.version, err) != RC_OK)
        return err->rc;
    return is_behind(progress, schema) ? catch_up(db, schema, progress, err) : RC_OK;
}

static enum rc read_stored_progress(struct db *db, struct progress *progress, struct err *err)
{
    db_begin(db);
    *progress = read_progress(db);
    if (db_commit(db, err) != RC_OK)
        return err_wrap(err, "%s does not seem to be a bida store", db->name);
    return RC_OK;
}

enum rc db_check_is_store(struct db *db, struct err *err)
{
    struct progress progress;

    return read_stored_progress(db, &progress, err);
}

enum rc db_check_version(struct db *db, const struct db_schema *schema, struct err *err)
{
    struct progress progress;

    if (read_stored_progress(db, &progress, err) != RC_OK)
        return err->rc;
    if (is_behind(progress, schema)) {
        return err_set(
            err, RC_UNAVAILABLE,
            "the store %s is from an older bida; run \"bida serve\" on it once, to migrate it",
            db->name);
    }
    return refuse_newer(db, schema, progress.version, err);
}
