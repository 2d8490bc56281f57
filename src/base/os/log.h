/* log.h - writes one line to standard error for each event: time, level, text and name=value. Any
 * thread. Never log a secret or a message's text, and pass users' input through log_quote. */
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

enum log_format {
    LOG_AS_TEXT,
    LOG_AS_JSON, /* an object with time, level and message, and a string for each name=value */
    LOG_FORMAT_COUNT,
};

extern const char *const log_format_names[LOG_FORMAT_COUNT];

/* Call these before any other thread starts. The defaults are LOG_INFO and LOG_AS_TEXT. */
void log_set_level(enum log_level level);
void log_set_format(enum log_format format);

bool log_wants(enum log_level level);
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

/* Logging never waits for a slow reader. Lines are buffered up to a limit and then dropped, and
 * this returns how many were dropped. */
int64_t log_dropped_count(void);

/* Call it before the program exits. It gives a slow reader a moment to take the last lines. */
void log_finish(void);

/* Returns `text` quoted, escaped and shortened, with its phone numbers masked. */
const char *log_quote(struct arena *arena, const char *text);

#endif
