/* write.h - appends JSON to a buffer, and adds the commas. One thread at a time.
 *
 * `name` is the member's name inside an object, and NULL elsewhere. It is not escaped, so it must
 * be a constant of ours. Use json_put_name for a name that came from a user. */
#ifndef BASE_JSON_WRITE_H
#define BASE_JSON_WRITE_H

#include "base/buf.h"

void json_begin_object(struct buf *out, const char *name);
void json_end_object(struct buf *out);
void json_begin_array(struct buf *out, const char *name);
void json_end_array(struct buf *out);

/* Starts a member. Its value follows, with NULL as the name. */
void json_put_name(struct buf *out, struct slice name);

/* Appends text that is JSON already. An absent value is written as null. */
void json_put_raw(struct buf *out, const char *name, struct slice json);

/* An absent string is written as null. Bytes that are not UTF-8 become U+FFFD. */
void json_put_string(struct buf *out, const char *name, struct slice text);
void json_put_text(struct buf *out, const char *name, const char *text);

void json_put_bool(struct buf *out, const char *name, bool value);
void json_put_int(struct buf *out, const char *name, int64_t value);
void json_put_real(struct buf *out, const char *name, double value);

/* Ids are written as strings. An id or a time of 0 is written as null. */
void json_put_id(struct buf *out, const char *name, int64_t id);
void json_put_time(struct buf *out, const char *name, int64_t at_ms);

/* json_put_time takes a time of the store (calendar.h), and this takes a date. */
void json_put_date(struct buf *out, const char *name, int64_t date_ms);

#endif
