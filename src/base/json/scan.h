/* scan.h - checks JSON and cuts it into values without converting them. Any thread.
 *
 * A parser would round 19.99, refuse 9999999999999999999 and lose a payload's exact bytes. Here a
 * value is a slice of the text that was sent. Every function but json_check takes only values
 * that json_check has passed, or their parts. */
#ifndef BASE_JSON_SCAN_H
#define BASE_JSON_SCAN_H

#include "base/arena.h"
#include "base/error.h"

#define JSON_MAX_DEPTH 512 /* PHP's own default */

enum json_kind {
    JSON_KIND_NULL, /* also an absent value */
    JSON_KIND_BOOLEAN,
    JSON_KIND_NUMBER,
    JSON_KIND_STRING,
    JSON_KIND_ARRAY,
    JSON_KIND_OBJECT,
};

/* Checks that `text` is one UTF-8 JSON value, and gives it without the space around it. */
MUST_USE enum rc json_check(struct slice text, struct slice *value, struct err *err);

/* The same, but absent if it is not JSON. */
struct slice json_or_absent(struct slice text);

/* The same for someone else's reply, in which a byte that is not UTF-8 becomes "?". */
struct slice json_of_reply(struct arena *arena, struct slice text);

enum json_kind json_kind(struct slice value);

/* Steps through an array's items or an object's members. Any other value has none. */
struct json_walk {
    const char *at;
    const char *end;
    bool in_object;
    struct slice name; /* a JSON string, in an object */
    struct slice value;
};

struct json_walk json_walk(struct slice container);
bool json_next(struct json_walk *walk);

size_t json_count(struct slice container);

/* A string's contents, or any other value as it was written. It may point into `value` and may
 * hold NUL. Absent if the string holds half a surrogate pair. */
struct slice json_decode(struct arena *arena, struct slice value);

/* The value at a JSON pointer such as "/error/0/code", or absent. */
struct slice json_find(struct arena *arena, struct slice value, const char *pointer);

/* The same, decoded and NUL-terminated; NULL if it is absent or null. */
const char *json_find_text(struct arena *arena, struct slice value, const char *pointer);

/* The same as a whole number; 0 if it is not one. */
int64_t json_find_int(struct arena *arena, struct slice value, const char *pointer);

/* A hash that ignores spacing, the order of members and the way that strings are escaped.
 * Members of the outermost object are left out if they are named in `ignored`, which ends with
 * NULL. */
uint64_t json_fingerprint(struct arena *arena, struct slice value, const char *const *ignored);

/* A field's name, or a JSON pointer, as a pointer. */
const char *json_pointer_of(struct arena *arena, const char *field);

#endif
