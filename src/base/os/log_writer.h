/* log_writer.h - gets lines to standard error without ever waiting for it. What a slow reader has
 * not taken yet is kept, up to a limit, and past that lines are dropped and counted. Any thread;
 * private to log.c. */
#ifndef BASE_OS_LOG_WRITER_H
#define BASE_OS_LOG_WRITER_H

#include "base/base.h"

/* Lines from several threads do not mix. */
void log_writer_put(struct slice line);

#endif
