/* schema.h - the store's tables, as numbered migrations. One thread at a time. */
#ifndef DB_SCHEMA_H
#define DB_SCHEMA_H

#include "db/db.h"

/* A step is one statement of a migration. */
struct db_step {
    const char *sql;
    const char *only_where; /* makes an index partial, on the stores that can */
    unsigned only_on;       /* if not 0, it has a bit for each dialect that runs the step */
};

struct db_migration {
    const struct db_step *steps;
    size_t step_count;
};

#define DB_MIGRATION(steps) (&(const struct db_migration){ steps, COUNT_OF(steps) })

/* This is what a copy of the store must know about a table. */
struct db_table_info {
    const char *name;
    size_t key_width;            /* its key is this many of its first columns */
    const char *user_rows_where; /* matches rows that a start alone does not make, or is NULL */
};

/* Migration n takes a store from version n - 1 to version n. */
struct db_schema {
    const struct db_migration *const *migrations;
    size_t version;
    const struct db_table_info *tables; /* every table that must be copied */
    size_t table_count;
};

extern const struct db_schema bida_schema;

/* From this version on, the nodes of a shared store can be upgraded one at a time. */
#define FIRST_ROLLING_VERSION 13

/* Brings the store up to the schema's version. If it is interrupted, the next call finishes it.
 * `db` must have DB_MAINTAIN access, and keeps other nodes from starting until it is closed.
 *
 * On a shared store, the nodes of the version before may go on, and start again, until
 * db_finish_upgrade. It refuses a newer store unless that is so. Before FIRST_ROLLING_VERSION, it
 * refuses a store on which a node is running. */
MUST_USE enum rc db_migrate(struct db *db, const struct db_schema *schema, struct err *err);

/* During an upgrade, the oldest version that may use the store is lower than the store's own. */
struct db_versions {
    int64_t store;
    int64_t oldest;
};

/* These two are for an open transaction. */
struct db_versions db_read_versions(struct db *db);
void db_finish_upgrade(struct db *db);

/* Refuses a database that no bida has ever migrated, and changes nothing. */
MUST_USE enum rc db_check_is_store(struct db *db, struct err *err);

/* Refuses a store that is not at the schema's version, and changes nothing. */
MUST_USE enum rc db_check_version(struct db *db, const struct db_schema *schema, struct err *err);

#endif
