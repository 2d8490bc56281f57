/* log.h - one line on standard error for each event: time, level, what happened, name=value.
 * Any thread. Callers keep secrets and message texts out, and pass users' words through
 * log_quote. */
#ifndef BASE_OS_LOG_H
#define BASE_OS_LOG_H

#include "base/arena.h"

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARN,
    LOG_ERROR,
    LOG_LEVEL_COUNT,
};

extern const char *const log_level_names[LOG_LEVEL_COUNT];

/* Call it before any other thread starts. The default is LOG_INFO. */
void log_set_level(enum log_level level);

bool log_wants(enum log_level level);
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

/* A line never waits for standard error to be read. This is how many were dropped instead. */
int64_t log_dropped_count(void);

/* Before the exit: gives a slow reader a moment to take the last lines. */
void log_finish(void);

/* `text` made fit for a line: quoted, escaped, shortened, and with phone numbers masked. */
const char *log_quote(struct arena *arena, const char *text);

#endif
