/* uuid.h - writes an id in the form of a UUID, and reads it back. Any thread.
 *
 * The UUID has version 8, and contains the id and a hash of it. So a record needs no second key,
 * and a mistyped UUID does not name another record. */
#ifndef BASE_TEXT_UUID_H
#define BASE_TEXT_UUID_H

#include "base/arena.h"

/* Returns the UUID in lower case, or NULL for an id of 0. */
const char *uuid_of_id(struct arena *arena, int64_t id);

/* Reads either letter case. Returns 0 if uuid_of_id cannot have written `text`. */
int64_t uuid_to_id(const char *text);

#endif
