/* redact.h - keeps what was sent to a provider out of its error, which is stored and logged.
 * Pure; any thread. */
#ifndef MESSAGES_PROVIDERS_REDACT_H
#define MESSAGES_PROVIDERS_REDACT_H

#include "base/list.h"

#define REDACTED "[...]"

/* Returns `error` without what it seems to quote from the `private` strings: a run of 8 bytes, 4
 * digits or capitals, or a whole short string. Providers shorten and change what they quote, so a
 * search for whole strings would not be enough. */
const char *redact(struct arena *arena, const char *error, const struct list *private);

/* Hides each run of four digits or more. */
const char *redact_numbers(struct arena *arena, const char *error);

#endif
