/* mysql_engines.h - refuses a MySQL sink that would write to a table which cannot roll back, as a
 * flush that is tried again would double its rows. It blocks; one thread at a time. */
#ifndef COLLECTORS_SINK_MYSQL_ENGINES_H
#define COLLECTORS_SINK_MYSQL_ENGINES_H

#include "features/collectors/sink/settings.h"

/* It looks at the sink's table and statement, and at the triggers and procedures that those run, as
 * far as the database shows them to bida's user. */
MUST_USE enum rc engines_check(struct foreign *db, const struct sink *sink, struct err *err);

/* Inside a transaction: whether it has written to such a table all the same, as through a trigger
 * that the database does not show. */
bool engines_wrote_unsafely(struct foreign *db, const struct sink *sink, struct arena *arena);

#endif
