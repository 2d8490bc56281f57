/* mask.h - hides phone numbers and e-mail addresses in free text. Any thread.
 * NULL gives NULL. */
#ifndef BASE_TEXT_MASK_H
#define BASE_TEXT_MASK_H

#include "base/buf.h"

/* A copy in which all that may be a phone number has four digits hidden: 138****8000. */
const char *mask_phones(struct arena *arena, const char *text);

/* The same, and of each e-mail address only the first letter and the domain are left. */
const char *mask_contacts(struct arena *arena, const char *text);

static inline const char *mask_if(struct arena *arena, const char *text, bool is_masked)
{
    return is_masked ? mask_contacts(arena, text) : text;
}

#endif
