/* copy_store.h - moves everything in a stopped store to an empty one, of any kind. One thread. */
#ifndef DB_MIGRATIONS_COPY_STORE_H
#define DB_MIGRATIONS_COPY_STORE_H

#include "db/db.h"

struct copy_progress {
    bool is_verifying;
    int64_t rows_done;
    int64_t row_count;
};

struct copy_options {
    const char *from_url;
    const char *to_url;
    void (*report)(const struct copy_progress *progress);
};

/* Copies every row, then reads both stores again and compares them value by value. It is all one
 * transaction, so the target gets everything or stays empty. The source is then marked as moved. */
MUST_USE enum rc db_copy(const struct copy_options *options, struct err *err);

/* Opens a store that no other bida is using, and keeps any from starting. `*db` must be closed
 * even after a failure. */
MUST_USE enum rc db_open_alone(const char *url, enum db_access access, struct db **db,
                               struct err *err);

/* Fails if the store is marked as moved. The store must have been migrated. */
MUST_USE enum rc db_refuse_moved(struct db *db, struct err *err);

#endif
