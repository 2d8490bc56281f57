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

/* What a copy must know of a table. */
struct db_table_info {
    const char *name;
    size_t key_width;            /* its key is this many of its first columns */
    const char *user_rows_where; /* a condition for rows that a mere start does not make, or NULL */
};

/* Migration n takes a store from version n - 1 to version n. */
struct db_schema {
    const struct db_migration *migrations;
    size_t version;
    const struct db_table_info *tables; /* all that hold anything worth keeping */
    size_t table_count;
};

extern const struct db_schema bida_schema;

/* These two refuse a store that a newer bida has written. */

/* Brings the store up to the schema's version. If that is cut off, the next call finishes it.
 * The connection is a DB_MAINTAIN one, and keeps other nodes from starting until it is closed.
 * It refuses while a node is running, as that one is older. */
MUST_USE enum rc db_migrate(struct db *db, const struct db_schema *schema, struct err *err);

/* Refuses a store that is not at the schema's version, and changes nothing. */
MUST_USE enum rc db_check_version(struct db *db, const struct db_schema *schema, struct err *err);

#endif
