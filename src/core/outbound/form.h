/* form.h - application/x-www-form-urlencoded, for bodies and query strings. Any thread. */
#ifndef CORE_OUTBOUND_FORM_H
#define CORE_OUTBOUND_FORM_H

#include "base/buf.h"
#include "base/json/fields.h"

#define FORM_CONTENT_TYPE "Content-Type: application/x-www-form-urlencoded"
#define FORM_MAX_FIELDS 200

/* Appends name=value, with all but A-Z a-z 0-9 - _ . ~ escaped. A NULL value adds nothing. */
void form_add(struct buf *form, const char *name, const char *value);

/* Returns the first FORM_MAX_FIELDS fields, decoded, as a list of text_pair. */
struct list form_parse(struct arena *arena, struct slice body);

/* Does the same for a body that may also be multipart/form-data, which starts with its boundary. */
struct list form_parse_body(struct arena *arena, struct slice body);

/* Returns the value of the first field of this name, or NULL. */
const char *form_get(const struct list *fields, const char *name);

#endif
