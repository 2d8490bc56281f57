/* The functions of scan.h that read checked text. They are fast because they check nothing. */
#include "base/json/scan.h"

#include <jansson.h>

#include "base/hash.h"
#include "base/text/text.h"

static bool is_separator(char c)
{
    return c == ',' || c == ':' || (unsigned char)c <= ' ';
}

static bool is_closer(char c)
{
    return c == '}' || c == ']';
}

static const char *skip_separators(const char *at)
{
    while (is_separator(*at))
        at++;
    return at;
}

static const char *end_of_string(const char *at, const char *end)
{
    for (;;) {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));

        ptrdiff_t backslashes = 0;

        while (at[-1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at + 1;
    }
}

static const char *end_of_container(const char *at, const char *end)
{
    int depth = 0;

    do {
        if (*at == '"') {
            at = end_of_string(at, end);
            continue;
        }
        if (*at == '{' || *at == '[')
            depth++;
        else if (is_closer(*at))
            depth--;
        at++;
    } while (depth > 0);
    return at;
}

static struct slice value_at(const char *start, const char *end)
{
    const char *at = start;

    if (*at == '"')
        return slice_between(start, end_of_string(at, end));
    if (*at == '{' || *at == '[')
        return slice_between(start, end_of_container(at, end));
    while (at < end && !is_separator(*at) && !is_closer(*at))
        at++;
    return slice_between(start, at);
}

enum json_kind json_kind(struct slice value)
{
    switch (value.size == 0 ? 'n' : value.data[0]) {
    case 'n':
        return JSON_KIND_NULL;
    case 't':
    case 'f':
        return JSON_KIND_BOOLEAN;
    case '"':
        return JSON_KIND_STRING;
    case '[':
        return JSON_KIND_ARRAY;
    case '{':
        return JSON_KIND_OBJECT;
    default:
        return JSON_KIND_NUMBER;
    }
}

struct json_walk json_walk(struct slice container)
{
    enum json_kind kind = json_kind(container);

    if (kind != JSON_KIND_ARRAY && kind != JSON_KIND_OBJECT)
        container = slice_of("[]");
    return (struct json_walk){
        .at = container.data + 1,
        .end = container.data + container.size,
        .in_object = kind == JSON_KIND_OBJECT,
    };
}

bool json_next(struct json_walk *walk)
{
    walk->at = skip_separators(walk->at);
    if (is_closer(*walk->at))
        return false;

    if (walk->in_object) {
        walk->name = value_at(walk->at, walk->end);
        walk->at = skip_separators(walk->at + walk->name.size);
    }
    walk->value = value_at(walk->at, walk->end);
    walk->at += walk->value.size;
    return true;
}

size_t json_count(struct slice container)
{
    struct json_walk walk = json_walk(container);
    size_t count = 0;

    while (json_next(&walk))
        count++;
    return count;
}

struct slice json_decode(struct arena *arena, struct slice value)
{
    if (value.data == NULL || json_kind(value) != JSON_KIND_STRING)
        return value;
    if (memchr(value.data, '\\', value.size) == NULL)
        return (struct slice){ value.data + 1, value.size - 2 };

    json_t *string = json_loadb(value.data, value.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    struct slice contents = { json_string_value(string), json_string_length(string) };

    contents = arena_copy(arena, contents);
    json_decref(string);
    return contents;
}

static struct slice find_child(struct arena *arena, struct slice parent, struct slice step)
{
    struct json_walk walk = json_walk(parent);
    int64_t wanted = -1;

    if (!walk.in_object && !text_to_int(step, &wanted))
        return NO_SLICE;

    for (int64_t index = 0; json_next(&walk); index++) {
        if (walk.in_object ? slice_equal(json_decode(arena, walk.name), step) : index == wanted)
            return walk.value;
    }
    return NO_SLICE;
}

struct slice json_find(struct arena *arena, struct slice value, const char *pointer)
{
    while (*pointer == '/') {
        struct slice step = { pointer + 1, strcspn(pointer + 1, "/") };

        pointer = step.data + step.size;
        if (memchr(step.data, '~', step.size) != NULL) {
            const char *with_slashes = text_replace(arena, arena_text(arena, step), "~1", "/");

            step = slice_of(text_replace(arena, with_slashes, "~0", "~"));
        }
        value = find_child(arena, value, step);
    }
    return value;
}

const char *json_find_text(struct arena *arena, struct slice value, const char *pointer)
{
    struct slice found = json_find(arena, value, pointer);

    if (json_kind(found) == JSON_KIND_NULL)
        return NULL;
    return arena_text(arena, json_decode(arena, found));
}

static bool is_listed(struct arena *arena, struct slice name, const char *const *names)
{
    for (; names != NULL && *names != NULL; names++) {
        if (slice_is(json_decode(arena, name), *names))
            return true;
    }
    return false;
}

/* Hashes the value at `*at` and steps past it. Walking with json_next would read each level once
 * for every level above it. */
static uint64_t hash_value(struct arena *arena, const char **at, const char *end,
                           const char *const *ignored)
{
    enum json_kind kind = json_kind(slice_between(*at, end));
    uint64_t hash = kind;

    if (kind != JSON_KIND_ARRAY && kind != JSON_KIND_OBJECT) {
        struct slice value = value_at(*at, end);
        struct slice decoded = json_decode(arena, value);

        *at += value.size;
        return hash_bytes(hash, decoded.data == NULL ? value : decoded);
    }

    for (*at = skip_separators(*at + 1); !is_closer(**at); *at = skip_separators(*at)) {
        const char *start = *at;
        uint64_t first = hash_value(arena, at, end, NULL);

        if (kind == JSON_KIND_ARRAY) {
            hash = hash_mix(hash ^ first);
            continue;
        }

        bool counts = !is_listed(arena, slice_between(start, *at), ignored);

        *at = skip_separators(*at);

        uint64_t member = hash_mix(hash_mix(first) ^ hash_value(arena, at, end, NULL));

        hash += counts ? member : 0; /* a sum does not depend on the order */
    }
    (*at)++;
    return hash_mix(hash);
}

uint64_t json_fingerprint(struct arena *arena, struct slice value, const char *const *ignored)
{
    const char *at = value.data;

    return hash_value(arena, &at, value.data + value.size, ignored);
}

int64_t json_find_int(struct arena *arena, struct slice value, const char *pointer)
{
    int64_t number;

    return text_to_int(slice_of(json_find_text(arena, value, pointer)), &number) ? number : 0;
}

const char *json_pointer_of(struct arena *arena, const char *field)
{
    return *field == '/' ? field
                         : arena_printf(arena, "/%s",
                                        text_replace(arena, text_replace(arena, field, "~", "~0"),
                                                     "/", "~1"));
}
