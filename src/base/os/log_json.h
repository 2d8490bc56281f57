/* log_json.h - writes a line of the log as a JSON object. Any thread. */
#ifndef BASE_OS_LOG_JSON_H
#define BASE_OS_LOG_JSON_H

#include "base/buf.h"

/* The name=value pairs at the end of `text` become members, and the rest becomes the message. A
 * value is one word, or a JSON string. */
void log_json_put(struct buf *out, int64_t date_ms, const char *level, const char *text);

#endif
