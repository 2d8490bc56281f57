/* insert.h - the SQL and the values that put records into a sink. Pure; any thread. */
#ifndef COLLECTORS_INSERT_H
#define COLLECTORS_INSERT_H

#include "collectors/flush.h"
#include "collectors/settings.h"

struct statement {
    const char *sql;
    struct db_args values;
    size_t record_count;
};

/* An INSERT of as many of the `count` records as one statement can take, and at least one.
 * RC_INVALID: one of them has a value that is not text. */
MUST_USE enum rc insert_statement(struct arena *arena, const struct sink *sink,
                                  void *const *records, size_t count, struct statement *statement,
                                  struct err *err);

/* The sink's own statement, for one record. A missing field is NULL. */
MUST_USE enum rc own_statement(struct arena *arena, const struct sink *sink,
                               const struct record *record, struct statement *statement,
                               struct err *err);

#endif
