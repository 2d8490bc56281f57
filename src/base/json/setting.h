/* setting.h - the one definition of each setting: its type, range, default and help. Any thread.
 *
 * A table of settings describes one object of the settings file, and ends with an empty row. The
 * functions below find their row by name in the table of `fields`. A nested object gets its table
 * from the row that names it. Reading a field that has no row aborts the program. `bida check
 * --list` prints the same rows. */
#ifndef BASE_JSON_SETTING_H
#define BASE_JSON_SETTING_H

#include "base/clock.h"
#include "base/json/fields.h"

enum setting_type {
    SETTING_TYPE_OTHER,
    SETTING_TYPE_TEXT,
    SETTING_TYPE_BOOL,
    SETTING_TYPE_INT,
    SETTING_TYPE_REAL,
    SETTING_TYPE_DURATION,
    SETTING_TYPE_SIZE,
    SETTING_TYPE_CHOICE,
    SETTING_TYPE_VARIANT,
    SETTING_TYPE_SECTION,
    SETTING_TYPE_LIST,
};

/* A variant is one value of a field such as `type`, with the further settings that it allows. */
struct setting_variant {
    const char *name; /* NULL if it cannot be chosen */
    const struct setting *settings;
};

struct setting {
    const char *name;
    const char *help;
    enum setting_type type;

    /* A fallback outside the range means that there is no default. A text's `max` is in bytes. */
    int64_t min, max, fallback;
    double real_min, real_max, real_fallback;
    bool null_is_unlimited;

    const char *values;       /* describes the values, if the type does not */
    const char *default_text; /* may be NULL */
    const char *const *choices;
    struct setting_variant (*variant_at)(size_t index);
    size_t count; /* of choices or variants */
    const struct setting *children;
};

/* One of these follows the name and the help in a row. Most take the default last. */
#define SETTING_RANGE(kind, low, high, value) \
    .type = (kind), .min = (low), .max = (high), .fallback = (value)
#define SETTING_BOOL(value) SETTING_RANGE(SETTING_TYPE_BOOL, false, true, value)
#define SETTING_INT(low, high, value) SETTING_RANGE(SETTING_TYPE_INT, low, high, value)
#define SETTING_DURATION(low, high, value) SETTING_RANGE(SETTING_TYPE_DURATION, low, high, value)
#define SETTING_SIZE(low, high, value) SETTING_RANGE(SETTING_TYPE_SIZE, low, high, value)
#define SETTING_REAL(low, high, value) \
    .type = SETTING_TYPE_REAL, .real_min = (low), .real_max = (high), .real_fallback = (value)
#define SETTING_TEXT(size, value) .type = SETTING_TYPE_TEXT, .max = (size), .default_text = (value)
#define SETTING_CHOICE(names, value) \
    .type = SETTING_TYPE_CHOICE, .choices = (names), .count = COUNT_OF(names), .fallback = (value)
#define SETTING_VARIANT(at, number) \
    .type = SETTING_TYPE_VARIANT, .variant_at = (at), .count = (number)
#define SETTING_SECTION(table) .type = SETTING_TYPE_SECTION, .children = (table)
#define SETTING_LIST(table) .type = SETTING_TYPE_LIST, .children = (table)

/* This is for a value that has its own reader, such as a URL. */
#define SETTING_OTHER(words, value) \
    .type = SETTING_TYPE_OTHER, .values = (words), .default_text = (value)

#define NO_DEFAULT (-1)

/* Returns NULL if the table has no such row. The table may be NULL. */
const struct setting *setting_find(const struct setting *table, const char *name);

/* Returns the row of a field, from the table of `fields` or from that of its variant. */
const struct setting *setting_of(const struct fields *fields, const char *name);

/* Reads an integer, a duration in ms, a size in bytes, a bool, or the index of a choice. */
int64_t setting_int(struct fields *fields, const char *name);

/* These two are for a default that depends on other settings. */
int64_t setting_int_or(struct fields *fields, const char *name, int64_t fallback);
double setting_real_or(struct fields *fields, const char *name, double fallback);

/* Returns NULL if the setting is absent and has no default. */
const char *setting_text(struct fields *fields, const char *name);

/* Reads a required variant, gives its index, and lets its own settings be read. */
size_t setting_choose_variant(struct fields *fields, const char *name);

/* These describe the allowed values and the default. Both return NULL for a section. */
const char *setting_describe_values(struct arena *arena, const struct setting *setting);
const char *setting_describe_default(struct arena *arena, const struct setting *setting);

#endif
