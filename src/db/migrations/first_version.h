/* first_version.h - the migration that makes an empty database a store. It is constant. */
#ifndef DB_MIGRATIONS_FIRST_VERSION_H
#define DB_MIGRATIONS_FIRST_VERSION_H

#include "db/schema.h"

extern const struct db_migration first_version;

#endif
