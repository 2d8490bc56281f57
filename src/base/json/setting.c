#include "base/json/setting.h"

#include "base/text/text.h"

const struct setting *setting_find(const struct setting *table, const char *name)
{
    for (const struct setting *row = table; row != NULL && row->name != NULL; row++) {
        if (strcmp(row->name, name) == 0)
            return row;
    }
    return NULL;
}

const struct setting *setting_of(const struct fields *fields, const char *name)
{
    const struct setting *setting = setting_find(fields->variant_settings, name);

    if (setting == NULL)
        setting = setting_find(fields->settings, name);
    REQUIRE(setting != NULL);
    return setting;
}

int64_t setting_int_or(struct fields *fields, const char *name, int64_t fallback)
{
    const struct setting *row = setting_of(fields, name);

    if (row->null_is_unlimited && fields_is_null(fields, name))
        return UNLIMITED;

    switch (row->type) {
    case SETTING_TYPE_BOOL:
        return fields_bool(fields, name, fallback != 0);
    case SETTING_TYPE_DURATION:
        return fields_duration(fields, name, row->min, row->max, fallback);
    case SETTING_TYPE_SIZE:
        return (int64_t)fields_size(fields, name, row->min, row->max, fallback);
    case SETTING_TYPE_CHOICE:
        return fields_choice(fields, name, row->choices, row->count, (int)fallback);
    default:
        REQUIRE(row->type == SETTING_TYPE_INT);
        return fields_int(fields, name, row->min, row->max, fallback);
    }
}

int64_t setting_int(struct fields *fields, const char *name)
{
    return setting_int_or(fields, name, setting_of(fields, name)->fallback);
}

double setting_real_or(struct fields *fields, const char *name, double fallback)
{
    const struct setting *row = setting_of(fields, name);

    return fields_real(fields, name, row->real_min, row->real_max, fallback);
}

const char *setting_text(struct fields *fields, const char *name)
{
    const struct setting *row = setting_of(fields, name);

    return text_or(fields_text(fields, name, row->max), row->default_text);
}

static const char *const *choices_of(struct arena *arena, const struct setting *setting)
{
    const char **names = arena_alloc(arena, setting->count * sizeof *names);

    for (size_t i = 0; i < setting->count; i++)
        names[i] = setting->type == SETTING_TYPE_CHOICE ? setting->choices[i]
                                                        : setting->variant_at(i).name;
    return names;
}

size_t setting_choose_variant(struct fields *fields, const char *name)
{
    const struct setting *row = setting_of(fields, name);
    const char *const *names = choices_of(fields->arena, row);

    /* Without the variant its fields would be reported as unknown, which would mislead. */
    if (!fields_has(fields, name))
        fields_refuse(fields, name, "is required: one of %s",
                      text_join(fields->arena, names, row->count));

    size_t index = (size_t)fields_choice(fields, name, names, row->count, 0);

    fields->variant_settings = row->variant_at(index).settings;
    return index;
}

static const char *describe_number(struct arena *arena, enum setting_type type, int64_t value)
{
    struct buf text = buf_in(arena);

    if (type == SETTING_TYPE_BOOL)
        return value != 0 ? "true" : "false";
    if (type == SETTING_TYPE_INT || value == 0)
        return arena_printf(arena, "%" PRId64, value);
    if (type == SETTING_TYPE_SIZE && value >= (int64_t)MIB)
        return arena_printf(arena, "%zuMB", (size_t)value / MIB);
    if (type == SETTING_TYPE_SIZE)
        return arena_printf(arena, "%zuKB", (size_t)value / KIB);
    duration_format(&text, value);
    return buf_text(&text);
}

const char *setting_describe_values(struct arena *arena, const struct setting *setting)
{
    if (setting->values != NULL)
        return setting->values;

    switch (setting->type) {
    case SETTING_TYPE_TEXT:
        return arena_printf(arena, "a string of up to %" PRId64 " bytes", setting->max);
    case SETTING_TYPE_BOOL:
        return "true or false";
    case SETTING_TYPE_REAL:
        return arena_printf(arena, "%.*f to %.0f", setting->real_min > 0 ? 5 : 0, setting->real_min,
                            setting->real_max);
    case SETTING_TYPE_INT:
    case SETTING_TYPE_DURATION:
    case SETTING_TYPE_SIZE:
        return arena_printf(arena, "%s to %s%s",
                            describe_number(arena, setting->type, setting->min),
                            describe_number(arena, setting->type, setting->max),
                            setting->null_is_unlimited ? ", or null for no limit" : "");
    case SETTING_TYPE_CHOICE:
    case SETTING_TYPE_VARIANT:
        return text_join(arena, choices_of(arena, setting), setting->count);
    case SETTING_TYPE_LIST:
        return "a list of entries";
    default:
        return NULL;
    }
}

const char *setting_describe_default(struct arena *arena, const struct setting *setting)
{
    switch (setting->type) {
    case SETTING_TYPE_REAL:
        return setting->real_fallback > 0 ? arena_printf(arena, "%g", setting->real_fallback)
                                          : NULL;
    case SETTING_TYPE_BOOL:
    case SETTING_TYPE_INT:
    case SETTING_TYPE_DURATION:
    case SETTING_TYPE_SIZE:
        if (setting->fallback < setting->min || setting->fallback > setting->max)
            return NULL;
        return describe_number(arena, setting->type, setting->fallback);
    case SETTING_TYPE_CHOICE:
        return (size_t)setting->fallback < setting->count ? setting->choices[setting->fallback]
                                                          : NULL;
    default:
        return setting->default_text;
    }
}
