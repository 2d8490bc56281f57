#include "features/tracking/carriers/store.h"

#define CARRIER_COLUMN(name, member, role) \
    DB_COLUMN_AS(name, struct carrier, member, FIELD_TEXT, role)
#define CODE_COLUMN(name, member, field, role) DB_COLUMN_AS(name, struct code, member, field, role)

/* A key's parts are joined by spaces, and "!" is the next character. */
#define UNDER_PREFIX "WHERE full_name > ? AND full_name < ? "

static const struct db_column carrier_columns[] = {
    CARRIER_COLUMN("full_name", key, COLUMN_KEY),
    CARRIER_COLUMN("tenant", tenant, COLUMN_FIXED),
    CARRIER_COLUMN("carrier", id, COLUMN_FIXED),
    CARRIER_COLUMN("name", name, COLUMN_CHANGING),
    CARRIER_COLUMN("tracking_url", tracking_url, COLUMN_CHANGING),
    CARRIER_COLUMN("timezone", timezone, COLUMN_CHANGING),
    CARRIER_COLUMN("at_kuaidi100", known_as[AT_KUAIDI100], COLUMN_CHANGING),
    CARRIER_COLUMN("at_17track", known_as[AT_17TRACK], COLUMN_CHANGING),
};

static const struct db_column code_columns[] = {
    CODE_COLUMN("full_name", key, FIELD_TEXT, COLUMN_KEY),
    CODE_COLUMN("tenant", tenant, FIELD_TEXT, COLUMN_FIXED),
    CODE_COLUMN("carrier", carrier, FIELD_TEXT, COLUMN_FIXED),
    CODE_COLUMN("code", code, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM_AS("status", struct code, meaning.status, STATUS_COUNT, COLUMN_CHANGING),
    CODE_COLUMN("status_name", meaning.name, FIELD_TEXT, COLUMN_CHANGING),
    CODE_COLUMN("status_rank", meaning.rank, FIELD_INT64, COLUMN_CHANGING),
    CODE_COLUMN("is_visible", meaning.is_visible, FIELD_BOOL, COLUMN_CHANGING),
    CODE_COLUMN("sightings", count, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct code, first_seen_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct code, last_seen_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct code, lowest_parcel_id, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct code, sample, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table carriers = DB_TABLE("bida_carriers", struct carrier, carrier_columns);
static const struct db_table codes_table = DB_TABLE("bida_codes", struct code, code_columns);

static struct db_args bounds_of(struct arena *arena, const char *prefix)
{
    struct db_args bounds = db_args_in(arena, 2);

    db_args_add(&bounds, db_text(arena_printf(arena, "%s ", prefix)));
    db_args_add(&bounds, db_text(arena_printf(arena, "%s!", prefix)));
    return bounds;
}

const struct carrier *carrier_store_find(struct txn *txn, const char *tenant, const char *id)
{
    struct db_args key = DB_ARGS(db_text(carrier_key(txn->arena, tenant, id)));
    const struct carrier *own =
        list_first(db_fetch(txn->db, txn->arena, &carriers, key, DB_NO_LOCK));

    return own != NULL ? own : preset_carrier(id);
}

struct list carrier_store_own(struct txn *txn, const char *tenant)
{
    return db_select(txn->db, txn->arena, &carriers, UNDER_PREFIX "ORDER BY full_name",
                     bounds_of(txn->arena, tenant));
}

void carrier_store_write(struct txn *txn, enum db_write how, const struct carrier *carrier)
{
    struct list only = list_of(txn->arena, carrier);

    db_write(txn->db, &carriers, how, &only);
}

struct map code_store_fetch(struct txn *txn, const struct list *keys, enum db_locking locking)
{
    return db_fetch_named(txn->db, txn->arena, &codes_table, keys, locking);
}

struct list code_store_of_carrier(struct txn *txn, const char *tenant, const char *carrier)
{
    return db_select(txn->db, txn->arena, &codes_table, UNDER_PREFIX "ORDER BY full_name",
                     bounds_of(txn->arena, carrier_key(txn->arena, tenant, carrier)));
}

int64_t code_store_count(struct txn *txn, const char *tenant, const char *carrier)
{
    return db_query_int(txn->db, "SELECT COUNT(*) FROM bida_codes " UNDER_PREFIX,
                        bounds_of(txn->arena, carrier_key(txn->arena, tenant, carrier)));
}

struct list code_store_unmapped(struct txn *txn, const char *tenant, const char *after_key,
                                size_t limit)
{
    struct db_value end = bounds_of(txn->arena, tenant).values[1];

    return db_select(txn->db, txn->arena, &codes_table,
                     UNDER_PREFIX "AND status = 0 ORDER BY full_name LIMIT ?",
                     DB_ARGS(db_text(after_key), end, db_int((int64_t)limit)));
}

void code_store_write(struct txn *txn, enum db_write how, const struct list *codes)
{
    db_write(txn->db, &codes_table, how, codes);
}
