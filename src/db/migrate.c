#include "db/schema.h"

#include "base/log.h"
#include "db/driver.h"

static void run_step(struct db *db, const struct db_step *step)
{
    const char *sql = step->sql;

    if (step->only_where != NULL && db->driver->has_partial_indexes)
        sql = arena_printf(db->arena, "%s WHERE %s", sql, step->only_where);
    db_exec(db, sql, DB_NO_ARGS);
}

static enum rc apply(struct db *db, const struct db_migration *migration, int64_t version,
                     struct err *err)
{
    db_begin(db);
    for (size_t i = 0; i < migration->step_count; i++)
        run_step(db, &migration->steps[i]);
    db_exec(db, "INSERT INTO bida_schema (version) VALUES (?)", DB_ARGS(db_int(version)));

    if (db_commit(db, err) != RC_OK)
        return err_wrap(err, "cannot bring the store %s to version %" PRId64, db->name, version);
    if (version > 1)
        log_line(LOG_INFO, "store migrated version=%" PRId64, version);
    return RC_OK;
}

enum rc db_migrate(struct db *db, const struct db_schema *schema, struct err *err)
{
    db_begin(db);
    db_exec(db, "CREATE TABLE IF NOT EXISTS bida_schema (version {id} PRIMARY KEY) {table}",
            DB_NO_ARGS);

    int64_t found = db_query_int(db, "SELECT MAX(version) FROM bida_schema", DB_NO_ARGS);

    if (db_commit(db, err) != RC_OK)
        return err_wrap(err, "cannot read the store %s", db->name);
    if (found > (int64_t)schema->version) {
        return err_set(err, RC_UNAVAILABLE,
                       "the store %s has version %" PRId64 ", from a newer bida; this one knows "
                       "versions up to %zu",
                       db->name, found, schema->version);
    }

    for (int64_t version = found + 1; version <= (int64_t)schema->version; version++) {
        if (apply(db, &schema->migrations[version - 1], version, err) != RC_OK)
            return err->rc;
    }
    return RC_OK;
}
