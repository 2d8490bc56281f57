#include "db/schema.h"

#include "base/clock.h"
#include "base/os/log.h"
#include "db/internal.h"

#define TRIES_BEFORE_LOGGING 3
#define MAX_PAUSE_MS (5 * SECOND_MS)

/* It has a row for each migration that has begun. */
#define CREATE_SCHEMA_TABLE                    \
    "CREATE TABLE IF NOT EXISTS bida_schema (" \
    "  version {id} PRIMARY KEY,"              \
    "  steps_left BIGINT NOT NULL DEFAULT 0"   \
    ") {table}"

struct progress {
    int64_t version;
    int64_t steps_left;
    int64_t oldest_version; /* that may use the store; 0 if no older one may */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct progress, version, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct progress, steps_left, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct progress, oldest_version, FIELD_INT64, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_schema", struct progress, columns);

/* An older store lacks the last column. */
static const struct db_table early_table = { "bida_schema", sizeof(struct progress), columns,
                                             COUNT_OF(columns) - 1 };

static const struct db_table *table_at(int64_t version)
{
    return version > FIRST_ROLLING_VERSION ? &table : &early_table;
}

static struct progress read_latest(struct db *db, const struct db_table *shape)
{
    struct arena *arena = arena_new();
    const struct progress *latest =
        list_first(db_select(db, arena, shape, "ORDER BY version DESC LIMIT 1", DB_NO_ARGS));
    struct progress progress = { 0 };

    if (latest != NULL) {
        progress = *latest;
        progress.oldest_version = shape == &table ? latest->oldest_version : 0;
    }
    arena_free(arena);
    return progress;
}

static struct progress read_progress(struct db *db)
{
    struct progress progress = read_latest(db, &early_table);

    return table_at(progress.version) == &table ? read_latest(db, &table) : progress;
}

static int64_t oldest_of(struct progress progress)
{
    return progress.oldest_version != 0 ? progress.oldest_version : progress.version;
}

struct db_versions db_read_versions(struct db *db)
{
    struct progress progress = read_progress(db);

    return (struct db_versions){ progress.version, oldest_of(progress) };
}

void db_finish_upgrade(struct db *db)
{
    db_exec(db, "UPDATE bida_schema SET oldest_version = 0", DB_NO_ARGS);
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

/* Runs the rest of a migration in one transaction. It runs only one step if the store cannot roll
 * that back, or if nodes are running, which would wait for every table that it has changed. */
static enum rc advance(struct db *db, const struct db_migration *migration,
                       struct progress *progress, struct err *err)
{
    struct progress next = *progress;
    struct list rows = list_of(db->arena, &next);
    bool is_whole = db->driver->can_roll_back_definitions && next.oldest_version == 0;

    db_begin(db);
    if (next.oldest_version != 0)
        db_exec(db, db->driver->remote->brief_definitions_sql, DB_NO_ARGS);
    do {
        run_step(db, &migration->steps[migration->step_count - (size_t)next.steps_left--]);
    } while (next.steps_left > 0 && is_whole);
    db_write(db, table_at(next.version), DB_INSERT_OR_SET, &rows);

    if (db_commit(db, err) != RC_OK) {
        return err_wrap(err, "cannot migrate the store %s to version %" PRId64, db->name,
                        next.version);
    }
    *progress = next;
    if (next.steps_left == 0)
        log_line(LOG_INFO, "store migrated version=%" PRId64, next.version);
    return RC_OK;
}

/* A step gives way to a transaction that is using its table, and the nodes catch up in the pause.
 * A broken connection is not tried again, as it has lost the lock that keeps other migrations out.
 */
static enum rc advance_patiently(struct db *db, const struct db_migration *migration,
                                 struct progress *progress, struct err *err)
{
    for (int tries = 1; advance(db, migration, progress, err) != RC_OK; tries++) {
        if (err->rc != RC_CONTENDED || progress->oldest_version == 0 ||
            db->driver->remote->socket(db) < 0)
            return err->rc;
        if (tries == TRIES_BEFORE_LOGGING)
            log_line(LOG_INFO, "the migration waits for a long transaction to end");
        clock_sleep_ms(min_i64((int64_t)tries * DB_LOCK_WAIT_MS, MAX_PAUSE_MS));
    }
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
    return progress.version < (int64_t)schema->version ||
           (progress.version == (int64_t)schema->version && progress.steps_left > 0);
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
    if (db_is_shared(db) && progress.version >= FIRST_ROLLING_VERSION && progress.steps_left == 0)
        progress.oldest_version = oldest_of(progress);

    bool is_rolling = progress.oldest_version != 0;

    if (!is_rolling && change_slot_locks(db, remote_lock_slots, err) != RC_OK)
        return err->rc;

    while (is_behind(progress, schema)) {
        if (progress.steps_left == 0)
            progress.steps_left = (int64_t)schema->migrations[progress.version++]->step_count;
        if (advance_patiently(db, schema->migrations[progress.version - 1], &progress, err) !=
            RC_OK)
            return err->rc;
    }
    return is_rolling ? RC_OK : change_slot_locks(db, remote_unlock_slots, err);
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
    if (refuse_newer(db, schema, oldest_of(progress), err) != RC_OK)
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
