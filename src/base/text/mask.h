/* mask.h - hides phone numbers and e-mail addresses in text. NULL gives NULL. Any thread. */
#ifndef BASE_TEXT_MASK_H
#define BASE_TEXT_MASK_H

#include "base/buf.h"

/* Returns a copy in which each possible phone number has four digits hidden: 138****8000. */
const char *mask_phones(struct arena *arena, const char *text);

/* Does the same for only the numbers that have at least this many digits. */
const char *mask_long_numbers(struct arena *arena, const char *text, size_t min_digits);

/* It masks phones, and leaves only the first letter and the domain of each e-mail address. */
const char *mask_contacts(struct arena *arena, const char *text);

static inline const char *mask_if(struct arena *arena, const char *text, bool is_masked)
{
    return is_masked ? mask_contacts(arena, text) : text;
}

#endif
