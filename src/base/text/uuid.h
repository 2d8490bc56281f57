/* uuid.h - an id in the form of a UUID. Pure; any thread.
 *
 * It is a UUID of version 8 that holds the id and a hash of it. So a record needs no second key,
 * and a mistyped UUID does not name its neighbour. */
#ifndef BASE_TEXT_UUID_H
#define BASE_TEXT_UUID_H

#include "base/arena.h"

/* In lower case. An id of 0 gives NULL. */
const char *uuid_of_id(struct arena *arena, int64_t id);

/* Reads either letter case. 0 if `text` is not one that uuid_of_id gives. */
int64_t uuid_to_id(const char *text);

#endif
