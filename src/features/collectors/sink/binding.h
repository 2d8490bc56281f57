/* binding.h - how a JSON value goes into a column, so that it is stored as itself or refused. Left
 * to themselves, databases round, drop a zone, and take a digit for its character. Pure; any
 * thread. */
#ifndef COLLECTORS_SINK_BINDING_H
#define COLLECTORS_SINK_BINDING_H

#include "features/collectors/sink/column_type.h"

struct binding {
    const char *sql; /* an expression with one "?" */
    struct db_value value;
    const char *fault; /* why the value does not fit, as a phrase that quotes none of it; or NULL */
};

/* `json` may be absent, which is NULL. `type` is NULL where it is not known. */
struct binding binding_for(struct arena *arena, enum dialect dialect,
                           const struct column_type *type, struct slice json);

#endif
