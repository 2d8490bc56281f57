/* zone.h - time zones, from the system's database. Any thread. */
#ifndef BASE_OS_ZONE_H
#define BASE_OS_ZONE_H

#include "base/json/fields.h"

/* Reads an IANA name such as Asia/Shanghai, UTC, or an offset such as +08:00. NULL if absent. */
const char *zone_read(struct fields *fields, const char *name);

/* What to add to UTC to get the zone's time. `zone` is one that zone_read has accepted. */
int64_t zone_offset_ms(const char *zone, int64_t at_ms);

/* The time at which the zone's clocks show `local_ms`. Of an hour that is repeated, the first. */
int64_t zone_to_utc(const char *zone, int64_t local_ms);

#endif
