/* reply.h - writes the protocol's replies. One thread at a time. */
#ifndef TRANSPORTS_BEANSTALK_PROTOCOL_REPLY_H
#define TRANSPORTS_BEANSTALK_PROTOCOL_REPLY_H

#include "base/buf.h"

void reply_line(struct buf *out, const char *line);

/* Writes a reply such as INSERTED 17. */
void reply_number(struct buf *out, const char *word, int64_t number);

/* Writes RESERVED or FOUND, with the job's body. */
void reply_job(struct buf *out, const char *word, int64_t id, struct slice body);

/* Clients parse this YAML by hand, so it is flat and nothing is quoted. */
struct buf yaml_begin(struct arena *arena);
void yaml_put_text(struct buf *yaml, const char *key, const char *value);
void yaml_put_int(struct buf *yaml, const char *key, int64_t value);
void yaml_put_item(struct buf *yaml, const char *item);
void reply_yaml(struct buf *out, struct buf *yaml);

/* Computes a `time-left`. It rounds down, and counts the current millisecond as gone. */
int64_t seconds_left(int64_t until_ms, int64_t now_ms);

#endif
