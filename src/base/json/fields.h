/* fields.h - reads the fields of one JSON object: a request, a query string or a part of the
 * settings. One thread at a time.
 *
 * The first fault is kept in `err` and later reads give their fallback, so a reader lists its
 * fields and checks once, at fields_close. That call also refuses any field that nobody asked for.
 * Null counts as absent. As PHP and YAML write them, [] passes for {}, a number for a text and a
 * text for a number. Results live in the arena, or in the JSON text itself. */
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

    /* These define the fields of a part of the settings (setting.h). Otherwise they are NULL. */
    const struct setting *settings;
    const struct setting *variant_settings;
};

/* `object` is checked JSON, or absent for an empty object. `err` is clear or already failed. */
void fields_open(struct fields *fields, struct arena *arena, struct slice object,
                 const char *pointer, struct err *err);

/* Opens the object that is the field `name`. */
void fields_open_child(struct fields *child, struct fields *parent, const char *name);

enum rc fields_close(struct fields *fields);

bool fields_ok(const struct fields *fields);

/* Records a fault in `name`, unless there is one already. The text follows the field's name:
 * "must be even". */
void fields_refuse(struct fields *fields, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Refuses the object if it lacks `name`. */
void fields_require(struct fields *fields, const char *name);

bool fields_has(struct fields *fields, const char *name);

/* Whether `name` is there, and is null. */
bool fields_is_null(struct fields *fields, const char *name);

/* The value as it was written, null included, or absent. Past `max_size` it is RC_TOO_LARGE. */
struct slice fields_raw(struct fields *fields, const char *name, size_t max_size);

/* A text without NUL, or NULL. An empty text counts as absent. */
const char *fields_text(struct fields *fields, const char *name, size_t max_size);

bool fields_bool(struct fields *fields, const char *name, bool fallback);
int64_t fields_int(struct fields *fields, const char *name, int64_t min, int64_t max,
                   int64_t fallback);
double fields_real(struct fields *fields, const char *name, double min, double max,
                   double fallback);
int64_t fields_duration(struct fields *fields, const char *name, int64_t min_ms, int64_t max_ms,
                        int64_t fallback_ms);

/* 0 if absent. */
int64_t fields_time(struct fields *fields, const char *name);

/* A time, or a duration with a unit, such as "2h", for that long ago. 0 if absent. */
int64_t fields_past_time(struct fields *fields, const char *name);

/* A number of bytes, or a text such as "16MB". */
size_t fields_size(struct fields *fields, const char *name, size_t min, size_t max,
                   size_t fallback);

/* The index of the value among `choices`, in any letter case. NULL choices are skipped. */
int fields_choice(struct fields *fields, const char *name, const char *const *choices, size_t count,
                  int fallback);

/* Calls `read` with the fields of each object in the list `name`, until there is a fault. */
void fields_each(struct fields *fields, const char *name,
                 void (*read)(struct fields *entry, void *context), void *context);

/* A list of texts. A single text counts as a list of one. */
struct list fields_texts(struct fields *fields, const char *name, size_t max_count);

struct text_pair {
    const char *name;
    const char *value;
};

/* An object with names of the user's choosing and texts as values, as a list of text_pair. */
struct list fields_pairs(struct fields *fields, const char *name, size_t max_count);

#endif
