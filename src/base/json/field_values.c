/* The functions of fields.h that convert values. */
#include "base/json/fields.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/text/text.h"

#define MAX_SCALAR_SIZE 64
#define MAX_ENTRY_SIZE (8 * KIB)
#define MAX_EXACT_REAL 9e15

static const char *to_text(struct fields *fields, const char *name, struct slice value,
                           size_t max_size)
{
    enum json_kind kind = json_kind(value);
    struct slice text = json_decode(fields->arena, value);

    if (kind == JSON_KIND_ARRAY || kind == JSON_KIND_OBJECT)
        fields_refuse(fields, name, "must be a single value, not a list or an object");
    else if (kind == JSON_KIND_NULL)
        fields_refuse(fields, name, "has an entry with no value");
    else if (text.data == NULL || memchr(text.data, '\0', text.size) != NULL)
        fields_refuse(fields, name, "must not contain \\u0000 or half of a surrogate pair");
    else if (text.size > max_size)
        fields_refuse(fields, name, "has %zu bytes; the limit is %zu", text.size, max_size);
    return fields_ok(fields) ? arena_text(fields->arena, text) : NULL;
}

/* Returns a string, a number or a boolean as text, or NULL if it is absent or refused. */
static const char *read_scalar(struct fields *fields, const char *name, size_t max_size)
{
    struct slice value = fields_raw(fields, name, SIZE_MAX);

    if (json_kind(value) == JSON_KIND_NULL || slice_is(value, "\"\""))
        return NULL;
    return to_text(fields, name, value, max_size);
}

const char *fields_text(struct fields *fields, const char *name, size_t max_size)
{
    /* PHP's functions return false when they fail, and that must not become the text "false". */
    if (json_kind(fields_raw(fields, name, SIZE_MAX)) == JSON_KIND_BOOLEAN)
        fields_refuse(fields, name, "must be a string, not true or false");
    return read_scalar(fields, name, max_size);
}

bool fields_bool(struct fields *fields, const char *name, bool fallback)
{
    static const char *const no_then_yes[] = {
        "false", "true", "no", "yes", "off", "on", "0", "1"
    };
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);

    if (text == NULL)
        return fallback;
    for (size_t i = 0; i < COUNT_OF(no_then_yes); i++) {
        if (strcasecmp(text, no_then_yes[i]) == 0)
            return i % 2 == 1;
    }
    fields_refuse(fields, name, "must be true or false");
    return fallback;
}

static bool to_real(const char *text, double *value)
{
    char *end;

    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

/* It accepts 5.0 too, because PHP's round() and ceil() return floats. */
static bool to_integer(const char *text, int64_t *value)
{
    double real;

    if (text_to_int(slice_of(text), value))
        return true;
    if (!to_real(text, &real) || real != floor(real) || fabs(real) > MAX_EXACT_REAL)
        return false;
    *value = (int64_t)real;
    return true;
}

int64_t fields_int(struct fields *fields, const char *name, int64_t min, int64_t max,
                   int64_t fallback)
{
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);
    int64_t value;

    if (text == NULL)
        return fallback;
    if (to_integer(text, &value) && value >= min && value <= max)
        return value;
    fields_refuse(fields, name, "must be a whole number from %" PRId64 " to %" PRId64, min, max);
    return fallback;
}

double fields_real(struct fields *fields, const char *name, double min, double max, double fallback)
{
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);
    double value;

    if (text == NULL)
        return fallback;
    if (to_real(text, &value) && value >= min && value <= max)
        return value;
    fields_refuse(fields, name, "must be a number from %.15g to %.15g", min, max);
    return fallback;
}

int64_t fields_duration(struct fields *fields, const char *name, int64_t min_ms, int64_t max_ms,
                        int64_t fallback_ms)
{
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);
    struct buf range = buf_in(fields->arena);
    int64_t ms;

    if (text == NULL)
        return fallback_ms;
    if (duration_parse(text, &ms) && ms >= min_ms && ms <= max_ms)
        return ms;

    duration_format(&range, min_ms);
    buf_add_text(&range, " to ");
    duration_format(&range, max_ms);
    fields_refuse(fields, name,
                  "must be a duration from %s: a number of seconds, or a string such as \"30m\" "
                  "with ms, s, m, h or d",
                  buf_text(&range));
    return fallback_ms;
}

int64_t fields_time(struct fields *fields, const char *name)
{
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);
    int64_t at_ms = 0;

    if (text == NULL || time_parse(text, &at_ms))
        return at_ms;
    fields_refuse(fields, name,
                  "must be a time with its zone, such as \"2026-03-01T09:00:00+08:00\", "
                  "or Unix seconds");
    return 0;
}

int64_t fields_past_time(struct fields *fields, const char *name)
{
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);
    int64_t ago_ms;

    if (text != NULL && isalpha((unsigned char)text[strlen(text) - 1]) &&
        duration_parse(text, &ago_ms))
        return calendar_now_ms() - ago_ms;
    return calendar_time_of(fields_time(fields, name));
}

size_t fields_size(struct fields *fields, const char *name, size_t min, size_t max, size_t fallback)
{
    static const struct {
        const char *name;
        size_t bytes;
    } units[] = {
        { "", 1 },    { "B", 1 },    { "K", KIB },   { "KB", KIB },       { "KiB", KIB },
        { "M", MIB }, { "MB", MIB }, { "MiB", MIB }, { "GB", KIB * MIB },
    };
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);
    char *unit;

    if (text == NULL)
        return fallback;

    double amount = strtod(text, &unit);

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double size = amount * (double)units[i].bytes;

        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0 && size >= (double)min &&
            size <= (double)max)
            return (size_t)size;
    }
    fields_refuse(fields, name, "must be a size from %zuKB to %zuMB", min / KIB, max / MIB);
    return fallback;
}

int fields_choice(struct fields *fields, const char *name, const char *const *choices, size_t count,
                  int fallback)
{
    const char *text = read_scalar(fields, name, MAX_SCALAR_SIZE);

    if (text == NULL)
        return fallback;
    for (size_t i = 0; i < count; i++) {
        if (choices[i] != NULL && strcasecmp(text, choices[i]) == 0)
            return (int)i;
    }
    fields_refuse(fields, name, "must be one of %s, not \"%s\"",
                  text_join(fields->arena, choices, count), text);
    return fallback;
}

static void add_limited(struct fields *fields, const char *name, struct list *list,
                        const void *item, size_t max_count)
{
    if (list->count == max_count)
        fields_refuse(fields, name, "has more than %zu entries", max_count);
    if (fields_ok(fields))
        list_append(list, item);
}

struct list fields_texts(struct fields *fields, const char *name, size_t max_count)
{
    struct slice value = fields_raw(fields, name, SIZE_MAX);
    struct json_walk walk = json_walk(value);
    struct list texts = list_in(fields->arena);

    if (json_kind(value) != JSON_KIND_ARRAY) {
        const char *only = fields_text(fields, name, MAX_ENTRY_SIZE);

        return only == NULL ? texts : list_of(fields->arena, only);
    }
    while (fields_ok(fields) && json_next(&walk)) {
        const char *text = to_text(fields, name, walk.value, MAX_ENTRY_SIZE);

        add_limited(fields, name, &texts, text, max_count);
    }
    return texts;
}

struct list fields_pairs(struct fields *fields, const char *name, size_t max_count)
{
    struct slice value = fields_raw(fields, name, SIZE_MAX);
    struct json_walk walk = json_walk(value);
    struct list pairs = list_in(fields->arena);

    if (!walk.in_object && json_kind(value) != JSON_KIND_NULL && !slice_is(value, "[]"))
        fields_refuse(fields, name, "must be an object of names and values");

    while (fields_ok(fields) && json_next(&walk)) {
        struct text_pair *pair = arena_alloc(fields->arena, sizeof *pair);

        pair->name = to_text(fields, name, walk.name, MAX_ENTRY_SIZE);
        pair->value = to_text(fields, name, walk.value, MAX_ENTRY_SIZE);
        add_limited(fields, name, &pairs, pair, max_count);
    }
    return pairs;
}
