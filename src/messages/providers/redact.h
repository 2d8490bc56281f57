/* redact.h - keeps what was sent to a provider out of its error, which is stored and logged.
 * Pure; any thread. */
#ifndef MESSAGES_PROVIDERS_REDACT_H
#define MESSAGES_PROVIDERS_REDACT_H

#include "base/list.h"

#define REDACTED "[...]"

/* `error` without anything that it seems to quote from one of the `private` texts: a run of 8
 * bytes, 4 digits or capitals, or a short text whole. Providers cut and reword what they quote, so
 * looking for a whole text would not be enough. */
const char *redact(struct arena *arena, const char *error, const struct list *private);

#endif
