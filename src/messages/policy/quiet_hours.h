/* quiet_hours.h - the hours of the day in which no promotion goes out. Any thread. */
#ifndef MESSAGES_POLICY_QUIET_HOURS_H
#define MESSAGES_POLICY_QUIET_HOURS_H

#include "base/json/setting.h"

struct quiet_hours {
    const char *zone; /* It is NULL if there are no quiet hours. */
    int64_t from_ms;  /* Both count from midnight, and this may be the later one. */
    int64_t to_ms;
};

/* Reads the object `quiet_hours`. */
struct quiet_hours quiet_hours_read(struct fields *section);

/* Returns how long it is until the quiet hours end, or 0 outside them. */
int64_t quiet_hours_wait_ms(const struct quiet_hours *quiet, int64_t now_ms);

extern const struct setting quiet_hours_settings[];

#endif
