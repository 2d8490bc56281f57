/* fields.h - reads the fields of one JSON object: a request, a query string or a part of the
 * settings. One thread at a time.
 *
 * The first error is kept in `err`, and later reads return their fallback. So a caller reads all
 * its fields and checks once, at fields_close, which also refuses any field that was not read. Null
 * counts as absent. To suit PHP and YAML, [] is accepted for {}, a number for a string, and a
 * string for a number. Results point into the arena or into the JSON text. */
#ifndef BASE_JSON_FIELDS_H
#define BASE_JSON_FIELDS_H

#include "base/error.h"
#include "base/json/scan.h"
#include "base/list.h"

#define FIELDS_MAX 64

struct field {
    struct slice name;
    struct slice value;
    bool was_read;
};

struct fields {
    struct arena *arena;
    struct err *err;
    const char *pointer; /* where the object is in its document */
    struct field present[FIELDS_MAX];
    size_t present_count;
    const char *known[FIELDS_MAX];
    size_t known_count;
    bool lacks_field;
    const char *noun; /* what errors call a member's name; "field" if NULL */

    /* These define the fields of a part of the settings (setting.h). Otherwise they are NULL. */
    const struct setting *settings;
    const struct setting *variant_settings;
};

/* `object` is checked JSON, or absent for {}. `err` must be clear or have an earlier error. */
void fields_open(struct fields *fields, struct arena *arena, struct slice object,
                 const char *pointer, struct err *err);

/* Opens the object that is the field `name`. */
void fields_open_child(struct fields *child, struct fields *parent, const char *name);

enum rc fields_close(struct fields *fields);

bool fields_ok(const struct fields *fields);

/* Records an error, unless there is one. The text follows the field's name: "must be even". */
void fields_refuse(struct fields *fields, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Refuses the object if it lacks `name`. */
void fields_require(struct fields *fields, const char *name);

bool fields_has(struct fields *fields, const char *name);

/* Returns true if the field is present and its value is null. */
bool fields_is_null(struct fields *fields, const char *name);

/* Returns the value as it was written, or absent. Over `max_size`, the error is RC_TOO_LARGE. */
struct slice fields_raw(struct fields *fields, const char *name, size_t max_size);

/* Returns a string that has no NUL in it, or NULL if the field is absent or empty. */
const char *fields_text(struct fields *fields, const char *name, size_t max_size);

bool fields_bool(struct fields *fields, const char *name, bool fallback);
int64_t fields_int(struct fields *fields, const char *name, int64_t min, int64_t max,
                   int64_t fallback);
double fields_real(struct fields *fields, const char *name, double min, double max,
                   double fallback);
int64_t fields_duration(struct fields *fields, const char *name, int64_t min_ms, int64_t max_ms,
                        int64_t fallback_ms);

/* These return 0 if the field is absent. The first gives a date. The second gives a time of the
 * store (calendar.h), and also reads "2h" as two hours ago. */
int64_t fields_time(struct fields *fields, const char *name);
int64_t fields_past_time(struct fields *fields, const char *name);

/* Reads a number of bytes, or a string such as "16MB". */
size_t fields_size(struct fields *fields, const char *name, size_t min, size_t max,
                   size_t fallback);

/* Returns the value's index in `choices`, ignoring letter case. NULL choices are skipped. */
int fields_choice(struct fields *fields, const char *name, const char *const *choices, size_t count,
                  int fallback);

/* Calls `read` with the fields of each object in the list `name`, until there is an error. */
void fields_each(struct fields *fields, const char *name,
                 void (*read)(struct fields *entry, void *context), void *context);

/* Reads a list of strings. A single string counts as a list of one. */
struct list fields_texts(struct fields *fields, const char *name, size_t max_count);

struct text_pair {
    const char *name;
    const char *value;
};

/* Reads an object with any names and with strings as values. Returns a list of text_pair. */
struct list fields_pairs(struct fields *fields, const char *name, size_t max_count);

#endif
