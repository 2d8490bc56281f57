/* zone.h - time zones, from the system's database. Any thread. */
#ifndef BASE_OS_ZONE_H
#define BASE_OS_ZONE_H

#include "base/json/fields.h"

/* Reads a name such as Asia/Shanghai or UTC, or an offset such as +08:00. Absent gives NULL. */
const char *zone_read(struct fields *fields, const char *name);

/* Returns what to add to UTC to get the zone's time. zone_read must have accepted `zone`. */
int64_t zone_offset_ms(const char *zone, int64_t at_ms);

/* Returns the time at which the zone's clocks show `local_ms`. If they do so twice, it is the
 * first. If they skip it, it is the moment at which they jump. */
int64_t zone_to_utc(const char *zone, int64_t local_ms);

#endif
