/* insert.h - the SQL and the values that put records into a sink. Pure; any thread. */
#ifndef COLLECTORS_SINK_INSERT_H
#define COLLECTORS_SINK_INSERT_H

#include "features/collectors/sink/flush.h"
#include "features/collectors/sink/settings.h"

struct statement {
    const char *sql;
    struct db_args values;
    size_t record_count;
};

/* An INSERT of as many of the records as one statement can take, and at least one, in their list's
 * arena. `types` is from column_types_read. RC_INVALID: one of them does not fit. */
MUST_USE enum rc insert_statement(const struct sink *sink, const struct list *types,
                                  struct list records, struct statement *statement,
                                  struct err *err);

/* The sink's own statement, for one record. A missing field is NULL. */
MUST_USE enum rc own_statement(struct arena *arena, const struct sink *sink,
                               const struct record *record, struct statement *statement,
                               struct err *err);

#endif
