/* The functions of fields.h that find fields and report errors. */
#include "base/json/fields.h"

#include "base/json/setting.h"
#include "base/text/text.h"

#define MAX_QUOTED_NAME 60

bool fields_ok(const struct fields *fields)
{
    return fields->err->rc == RC_OK;
}

static const char *pointer_to(const struct fields *fields, const char *name)
{
    const char *without_tildes = text_replace(fields->arena, name, "~", "~0");

    return arena_printf(fields->arena, "%s/%s", fields->pointer,
                        text_replace(fields->arena, without_tildes, "/", "~1"));
}

void fields_refuse(struct fields *fields, const char *name, const char *format, ...)
{
    if (!fields_ok(fields))
        return;

    struct buf fault = buf_in(fields->arena);
    va_list args;

    va_start(args, format);
    buf_vprintf(&fault, format, args);
    va_end(args);
    err_set(fields->err, RC_INVALID, "\"%s\" %s", name, buf_text(&fault));
    err_at(fields->err, "%s", pointer_to(fields, name));
}

static void refuse_object(struct fields *fields, const char *fault)
{
    if (!fields_ok(fields))
        return;
    err_set(fields->err, RC_INVALID, "%s", fault);
    err_at(fields->err, "%s", fields->pointer);
}

static struct field *find(struct fields *fields, struct slice name)
{
    for (size_t i = 0; i < fields->present_count; i++) {
        if (slice_equal(fields->present[i].name, name))
            return &fields->present[i];
    }
    return NULL;
}

static void add_member(struct fields *fields, const struct json_walk *walk)
{
    struct slice name = json_decode(fields->arena, walk->name);

    if (!walk->in_object)
        refuse_object(fields, "expected an object with named fields, not a list");
    else if (fields->present_count == FIELDS_MAX)
        refuse_object(fields, "the object has too many fields");
    else if (find(fields, name) != NULL)
        fields_refuse(fields, text_excerpt(fields->arena, name, MAX_QUOTED_NAME), "is given twice");
    else
        fields->present[fields->present_count++] = (struct field){ name, walk->value, false };
}

void fields_open(struct fields *fields, struct arena *arena, struct slice object,
                 const char *pointer, struct err *err)
{
    enum json_kind kind = json_kind(object);
    struct json_walk walk = json_walk(object);

    fields->arena = arena;
    fields->err = err;
    fields->pointer = pointer;
    fields->present_count = 0;
    fields->known_count = 0;
    fields->lacks_field = false;
    fields->noun = NULL;
    fields->settings = NULL;
    fields->variant_settings = NULL;

    if (kind != JSON_KIND_OBJECT && kind != JSON_KIND_ARRAY && kind != JSON_KIND_NULL)
        refuse_object(fields, "expected an object with named fields, not a single value");
    while (fields_ok(fields) && json_next(&walk))
        add_member(fields, &walk);
}

static void note_known(struct fields *fields, const char *name)
{
    /* A field is often asked for twice in a row, first by fields_require and then by a read. */
    if (fields->known_count > 0 && strcmp(fields->known[fields->known_count - 1], name) == 0)
        return;
    REQUIRE(fields->known_count < FIELDS_MAX);
    REQUIRE(fields->settings == NULL || setting_of(fields, name) != NULL);
    fields->known[fields->known_count++] = name;
}

struct slice fields_raw(struct fields *fields, const char *name, size_t max_size)
{
    struct field *field = find(fields, slice_of(name));

    note_known(fields, name);
    if (field == NULL)
        return NO_SLICE;
    field->was_read = true;

    if (fields_ok(fields) && field->value.size > max_size) {
        fields_refuse(fields, name, "has %zu bytes; the limit is %zu", field->value.size, max_size);
        fields->err->rc = RC_TOO_LARGE;
    }
    return fields_ok(fields) ? field->value : NO_SLICE;
}

bool fields_has(struct fields *fields, const char *name)
{
    const struct field *field = find(fields, slice_of(name));

    return field != NULL && json_kind(field->value) != JSON_KIND_NULL &&
           !slice_is(field->value, "\"\"");
}

bool fields_is_null(struct fields *fields, const char *name)
{
    return slice_is(fields_raw(fields, name, SIZE_MAX), "null");
}

void fields_require(struct fields *fields, const char *name)
{
    if (fields_ok(fields) && !fields_has(fields, name)) {
        fields_refuse(fields, name, "is required");
        fields->lacks_field = true;
    }
}

static const struct setting *settings_within(const struct fields *parent, const char *name)
{
    return parent->settings == NULL ? NULL : setting_of(parent, name)->children;
}

void fields_open_child(struct fields *child, struct fields *parent, const char *name)
{
    struct slice object = fields_raw(parent, name, SIZE_MAX);
    const char *pointer = object.data == NULL ? parent->pointer : pointer_to(parent, name);

    fields_open(child, parent->arena, object, pointer, parent->err);
    child->settings = settings_within(parent, name);
}

void fields_each(struct fields *fields, const char *name,
                 void (*read)(struct fields *entry, void *context), void *context)
{
    struct slice list = fields_raw(fields, name, SIZE_MAX);
    struct json_walk walk = json_walk(list);

    if (json_kind(list) != JSON_KIND_ARRAY && json_kind(list) != JSON_KIND_NULL)
        fields_refuse(fields, name,
                      fields->settings == NULL ? "must be a list"
                                               : "must be a list, with \"- \" before each entry");

    for (size_t i = 0; fields_ok(fields) && json_next(&walk); i++) {
        const char *pointer = arena_printf(fields->arena, "%s/%zu", pointer_to(fields, name), i);
        struct fields entry;

        fields_open(&entry, fields->arena, walk.value, pointer, fields->err);
        entry.settings = settings_within(fields, name);
        read(&entry, context);
        fields_close(&entry);
    }
}

static void refuse_unknown(struct fields *fields, const struct field *field)
{
    const char *name = text_excerpt(fields->arena, field->name, MAX_QUOTED_NAME);
    const char *meant = text_closest(name, fields->known, fields->known_count);
    const char *noun = fields->noun == NULL ? "field" : fields->noun;

    err_clear(fields->err);
    if (meant != NULL)
        fields_refuse(fields, name, "is not a known %s; did you mean \"%s\"?", noun, meant);
    else if (fields->known_count == 0)
        fields_refuse(fields, name, "is not a known %s; no %ss are allowed here", noun, noun);
    else
        fields_refuse(fields, name, "is not a known %s; the %ss are %s", noun, noun,
                      text_join(fields->arena, fields->known, fields->known_count));
}

enum rc fields_close(struct fields *fields)
{
    /* When one field is missing and another unknown, the cause is usually a misspelling. */
    if (!fields_ok(fields) && !fields->lacks_field)
        return fields->err->rc;

    for (size_t i = 0; i < fields->present_count; i++) {
        if (!fields->present[i].was_read) {
            refuse_unknown(fields, &fields->present[i]);
            break;
        }
    }
    return fields->err->rc;
}
