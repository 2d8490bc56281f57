/* translate.h - turns what a source has found into a request to bida's own API, so that it meets
 * the same checks, keys and limits as any other. Any thread. */
#ifndef SOURCES_TRANSLATE_H
#define SOURCES_TRANSLATE_H

#include "core/api/router.h"
#include "transports/sources/source.h"

/* A request that has been read, in `arena`. If it is refused already, its operation has the fault.
 */
struct request *translate(struct arena *arena, const struct router *router,
                          const struct source *source, const struct source_item *find);

#endif
