/* scan.h - checks JSON and splits it into values without converting them. Any thread.
 *
 * A parser would round 19.99, refuse 9999999999999999999 and lose a payload's exact bytes. Here a
 * value is a slice of the text that was sent. The first three functions take any text. The others
 * take only values that those have returned, or parts of them. */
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

/* Returns the value in `text`, or absent if it is not JSON. */
struct slice json_or_absent(struct slice text);

/* This does the same, but first changes each byte that is not UTF-8 to "?". */
struct slice json_or_repaired(struct arena *arena, struct slice text);

enum json_kind json_kind(struct slice value);

/* A walk visits an array's items or an object's members. Any other value has none. */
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

/* Returns a string's contents, or any other value as it was written. The result may point into
 * `value` and may contain NUL. It is absent if the string has half of a surrogate pair. */
struct slice json_decode(struct arena *arena, struct slice value);

/* These find the value at a JSON pointer such as "/error/0/code". If there is none, the first
 * returns absent. The second decodes the value, and returns NULL if it is absent or null. The third
 * returns 0 unless it is an integer. */
struct slice json_find(struct arena *arena, struct slice value, const char *pointer);
const char *json_find_text(struct arena *arena, struct slice value, const char *pointer);
int64_t json_find_int(struct arena *arena, struct slice value, const char *pointer);

/* Returns a hash that ignores spacing, the order of members and how strings are escaped. It leaves
 * out the outermost object's members that are named in `ignored`, which ends with NULL. */
uint64_t json_fingerprint(struct arena *arena, struct slice value, const char *const *ignored);

/* Turns a field's name into a JSON pointer. A pointer is returned as it is. */
const char *json_pointer_of(struct arena *arena, const char *field);

#endif
