/* progress.h - a bar on standard error, drawn only if that is a terminal. Main thread only. */
#ifndef CLI_COMMON_PROGRESS_H
#define CLI_COMMON_PROGRESS_H

#include "base/base.h"

bool progress_is_shown(void);

/* Draws over the last one. `note` follows the figures. */
void progress_draw(int64_t done, int64_t total, const char *note);

/* Takes the bar away, before other output. */
void progress_clear(void);

#endif
