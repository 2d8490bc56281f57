/* warnings.h - settings that are valid, but may not be what was meant. Main thread only. */
#ifndef CLI_WARNINGS_H
#define CLI_WARNINGS_H

#include "cli/settings.h"

/* A list of sentences. */
struct list settings_warnings(const struct settings *settings, struct arena *arena);

#endif
