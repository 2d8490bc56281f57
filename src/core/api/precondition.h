/* precondition.h - If-Match and If-None-Match, so that one person's save does not undo another's.
 * Any thread.
 *
 * A version is a number that changes with its record, or 0 for a record that does not exist. */
#ifndef CORE_API_PRECONDITION_H
#define CORE_API_PRECONDITION_H

#include "core/api/request.h"

/* Writes the member `etag`, which is null for 0. */
void precondition_put_etag(struct buf *out, int64_t version);

/* Refuses the request if its headers expect another version. The record must be locked. */
MUST_USE enum rc precondition_check(struct request *request, struct arena *arena, int64_t version);

#endif
