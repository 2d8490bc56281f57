/* phone.h - turns the many spellings of a phone number into one, E.164. Pure; any thread. */
#ifndef MESSAGES_CHANNELS_PHONE_H
#define MESSAGES_CHANNELS_PHONE_H

#include "base/list.h"

#define PHONE_MAX_TYPED_SIZE 100

/* `country` is the calling code, as digits, for numbers that have none. If the number is invalid or
 * ambiguous, this returns NULL and sets `*fault` to a phrase such as "has too few digits". */
const char *phone_normalize(struct arena *arena, const char *typed, const char *country,
                            const char **fault);

/* Returns `number` without "+" and, if it is of that country, without the calling code. */
const char *phone_national(const char *number, const char *country);

/* Returns the calling code of a normalized number, as in "+86". */
const char *phone_country(struct arena *arena, const char *number);

/* Reads the start of a number as settings give it: "+86", "0086" or 86. Returns it with its "+", or
 * NULL if it is not one. */
const char *phone_read_prefix(struct arena *arena, const char *typed);

/* This is recipient_spellings for a phone number. */
struct list phone_stored_spellings(struct arena *arena, const char *number);

#endif
