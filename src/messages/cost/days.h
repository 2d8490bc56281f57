/* days.h - the days and months of a time zone, by which usage and budgets go. A day is a number,
 * counted from 1 January 1970. Any thread. */
#ifndef MESSAGES_COST_DAYS_H
#define MESSAGES_COST_DAYS_H

#include "base/json/fields.h"

int64_t day_at(const char *zone, int64_t date_ms);

/* Returns the moment at which the day begins. */
int64_t day_start_ms(const char *zone, int64_t day);

int64_t first_day_of_month(int64_t day);
int64_t first_day_of_next_month(int64_t day);

/* Returns it as in 2026-01-31. */
const char *day_text(struct arena *arena, int64_t day);

#define NO_DAY (-1)

/* Reads a date, or a time that stands for its day in the zone. An absent field gives NO_DAY. */
int64_t day_read(struct fields *fields, const char *name, const char *zone);

#endif
