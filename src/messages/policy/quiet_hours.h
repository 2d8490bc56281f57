/* quiet_hours.h - the hours of the day in which no promotion goes out. Any thread. */
#ifndef MESSAGES_POLICY_QUIET_HOURS_H
#define MESSAGES_POLICY_QUIET_HOURS_H

#include "base/json/setting.h"

struct quiet_hours {
    const char *zone; /* NULL if there are none */
    int64_t from_ms;  /* since midnight; it may be later than `to_ms` */
    int64_t to_ms;
};

/* Reads the object `quiet_hours`. */
struct quiet_hours quiet_hours_read(struct fields *section);

/* How long until they end. 0 if they are not now. */
int64_t quiet_hours_wait_ms(const struct quiet_hours *quiet, int64_t now_ms);

extern const struct setting quiet_hours_settings[];

#endif
