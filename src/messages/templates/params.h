/* params.h - the values that fill a template. They are kept as a JSON object of strings, which is
 * the form that vendors want. Pure; any thread. */
#ifndef MESSAGES_TEMPLATES_PARAMS_H
#define MESSAGES_TEMPLATES_PARAMS_H

#include "base/buf.h"
#include "base/json/fields.h"

#define PARAMS_MAX_COUNT 100
#define PARAMS_MAX_SIZE (64 * KIB)
#define PARAM_NAME_MAX_SIZE 100

/* Reads an object of strings and numbers, or a list, whose items are named 1, 2 and so on. A null
 * value is left out. Returns NULL if there are no params. */
const char *params_read(struct fields *item, const char *name);

/* Returns a list of text_pair. `params` may be NULL. */
struct list params_list(struct arena *arena, const char *params);

/* Appends a text_pair. The two strings are borrowed. */
void params_add(struct list *params, const char *name, const char *value);

/* Returns NULL if the list has no such name. */
const struct text_pair *params_find(const struct list *params, struct slice name);

/* These two write the list as a JSON object. */
void params_put(struct buf *out, const char *name, const struct list *params);
const char *params_json(struct arena *arena, const struct list *params);

#endif
