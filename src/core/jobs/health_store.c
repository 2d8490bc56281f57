#include "core/jobs/health_store.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct health, name, FIELD_TEXT, COLUMN_KEY),
    DB_ENUM(struct health, state, HEALTH_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct health, epoch, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, changed_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, rate_clock_us, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, failures, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, counted, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct health, failed_priority, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, is_presumed, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct health, rest_ms, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, probe_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, untried_probe_at, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct health, error_class, CLASS_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct health, error, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct health, written_at, FIELD_INT64, COLUMN_CHANGING),
};

/* The table has every kind of destination. A provider's key is its name, which has no colon. */
static const struct db_table table = DB_TABLE("bida_providers", struct health, columns);

struct list health_store_read(struct txn *txn, const struct list *destinations)
{
    struct list names = list_in(txn->arena);
    struct list healths = list_in(txn->arena);

    LIST_EACH (struct destination, destination, destinations) {
        if (destination->name != NULL)
            list_append(&names, destination->name);
    }

    struct map stored = db_fetch_named(txn->db, txn->arena, &table, &names, DB_NO_LOCK);

    LIST_EACH (struct destination, destination, destinations) {
        struct health *health =
            destination->name == NULL ? NULL : map_get(&stored, slice_of(destination->name));

        if (health == NULL) {
            health = arena_zalloc(txn->arena, sizeof *health);
            health->name = destination->name;
        }
        list_append(&healths, health);
    }
    return healths;
}

struct health *health_store_read_one(struct txn *txn, const struct destination *destination)
{
    struct list only = list_of(txn->arena, destination);

    return list_first(health_store_read(txn, &only));
}

struct health *health_store_lock(struct txn *txn, const struct destination *destination)
{
    struct list name = list_of(txn->arena, destination->name);
    struct map claimed = db_lock_named(txn->db, txn->arena, &table, &name);

    return map_get(&claimed, slice_of(destination->name));
}

struct health *health_store_try_lock(struct txn *txn, const struct destination *destination)
{
    struct db_args name = DB_ARGS(db_text(destination->name));
    struct health *health = list_first(db_fetch(txn->db, txn->arena, &table, name, DB_LOCK_FREE));

    if (health == NULL && db_fetch(txn->db, txn->arena, &table, name, DB_NO_LOCK).count == 0)
        return health_store_lock(txn, destination);
    return health;
}

void health_store_write(struct txn *txn, const struct health *health)
{
    struct health row = *health;
    struct list rows = list_of(txn->arena, &row);

    row.written_at = txn->now_ms;
    db_write(txn->db, &table, DB_UPDATE, &rows);
}

void health_store_save(const struct jobs *jobs, struct txn *txn,
                       const struct destination *destination, const struct health *health,
                       enum health_state before)
{
    health_store_write(txn, health);
    if (health->state == HEALTH_UP && before == HEALTH_UP)
        return;

    if (health->state == HEALTH_UP) {
        txn_log(txn, LOG_INFO, "%s is up name=%s", destination->kind, destination->label);
    } else if (health->state != before) {
        txn_log(txn, LOG_WARN, "%s is %s name=%s cause=%s", destination->kind,
                health_state_names[health->state], destination->label,
                log_quote(txn->arena, health->error));
    }
    LIST_EACH (struct job_observer, observer, &jobs->observers) {
        if (observer->health_changed != NULL)
            observer->health_changed(observer->context, txn, destination, health);
    }
}

size_t health_store_prune(struct txn *txn, size_t limit)
{
    /* "~" comes after every character that such a name has. */
    return db_delete_selected(
        txn->db, txn->arena, &table,
        "WHERE name > ? AND name < ? AND written_at < ? ORDER BY name LIMIT ? {lock_free}",
        DB_ARGS(db_text(TEMPORARY_DESTINATION), db_text(TEMPORARY_DESTINATION "~"),
                db_int(txn->now_ms - DAY_MS), db_int((int64_t)limit)));
}
