/* schema.h - the store's tables, as numbered migrations. One thread at a time. */
#ifndef DB_SCHEMA_H
#define DB_SCHEMA_H

#include "db/db.h"

/* One statement of a migration. */
struct db_step {
    const char *sql;
    const char *only_where; /* makes an index partial, on the stores that can */
};

struct db_migration {
    const struct db_step *steps;
    size_t step_count;
};

/* Migration n takes a store from version n - 1 to version n. */
struct db_schema {
    const struct db_migration *migrations;
    size_t version;
};

extern const struct db_schema bida_schema;

/* Brings the store up to the schema's version, one transaction for each migration. Refuses a store
 * that a newer bida has written. */
MUST_USE enum rc db_migrate(struct db *db, const struct db_schema *schema, struct err *err);

#endif
