/* phone.h - one spelling, E.164, for the many ways that a phone number is written.
 * Pure; any thread. */
#ifndef MESSAGES_CHANNELS_PHONE_H
#define MESSAGES_CHANNELS_PHONE_H

#include "base/list.h"

#define PHONE_MAX_TYPED_SIZE 100

/* `country` is the calling code, as digits, of numbers that have none. Returns NULL, and sets
 * `*fault` to a phrase such as "has too few digits", if it is not certain whose number it is. */
const char *phone_normalize(struct arena *arena, const char *typed, const char *country,
                            const char **fault);

/* `number` without "+" and, if it is of that country, without the calling code. */
const char *phone_national(const char *number, const char *country);

/* As recipient_spellings. */
struct list phone_stored_spellings(struct arena *arena, const char *number);

#endif
