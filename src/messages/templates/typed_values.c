#include "messages/templates/typed_values.h"

#include <glib.h>

#include "base/buf.h"
#include "base/text/text.h"

struct value_type {
    const char *name;
    long max_characters; /* 0 means that a value cannot be cut, and so is not checked. */
    long max_if_chinese;
    const char *ellipsis; /* It marks a cut, if the type allows one. */
    const char *blank;    /* It stands for an empty value. */
};

static const struct value_type types[] = {
    { "thing", 20, 20, "…", "-" },
    { "const", 20, 20, "", "-" },
    { "character_string", 32, 32, "", "-" },
    { "number", 32, 32, "", "0" },
    { "letter", 32, 32, "", "none" },
    { "symbol", 5, 5, "", "-" },
    { "phrase", 5, 5, "", "无" },
    { "name", 20, 10, "", "-" },
    { "phone_number", 17, 17, "", "-" },
    { "car_number", 8, 8, "", "无" },
    { "amount", 0, 0, "", "" },
    { "time", 0, 0, "", "" },
    { "date", 0, 0, "", "" },
};

/* Returns NULL for a name that has no type, such as `keyword1` in an older template. */
static const struct value_type *type_of(const char *name)
{
    struct slice stem = { name, strcspn(name, "0123456789") };

    for (size_t i = 0; i < COUNT_OF(types) && name[stem.size] != '\0'; i++) {
        if (slice_is(stem, types[i].name))
            return &types[i];
    }
    return NULL;
}

static long limit_for(const struct value_type *type, const char *value)
{
    return g_str_is_ascii(value) ? type->max_characters : type->max_if_chinese;
}

const char *typed_value_fault(struct arena *arena, const struct text_pair *param)
{
    const struct value_type *type = type_of(param->name);
    const char *value = param->value;

    if (type == NULL)
        return NULL;
    if (text_trim(slice_of(value)).size == 0)
        return "is empty, which WeChat does not allow";
    if (!text_is(value, text_printable(arena, value, SIZE_MAX)))
        return "has a line break or another control character, which WeChat does not allow";

    long length = g_utf8_strlen(value, -1);
    long limit = limit_for(type, value);

    if (limit == 0 || length <= limit)
        return NULL;
    return arena_printf(arena, "has %ld characters, and WeChat allows %ld for the type %s", length,
                        limit, type->name);
}

const char *typed_value_fitted(struct arena *arena, const struct text_pair *param)
{
    if (typed_value_fault(arena, param) == NULL)
        return param->value;

    const struct value_type *type = type_of(param->name);
    const char *value =
        arena_text(arena, text_trim(slice_of(text_printable(arena, param->value, SIZE_MAX))));
    long limit = limit_for(type, value);

    if (*value == '\0')
        return type->blank;
    if (limit == 0 || g_utf8_strlen(value, -1) <= limit)
        return value;

    const char *end = g_utf8_offset_to_pointer(value, limit - g_utf8_strlen(type->ellipsis, -1));

    return arena_printf(arena, "%.*s%s", (int)(end - value), value, type->ellipsis);
}
