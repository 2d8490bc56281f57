#include "messages/templates/params.h"

#include "base/json/write.h"

static bool is_text(struct slice decoded, size_t max_size)
{
    return decoded.data != NULL && decoded.size <= max_size &&
           memchr(decoded.data, '\0', decoded.size) == NULL;
}

static void read_one(struct fields *item, const char *field, const struct json_walk *walk,
                     size_t place, struct list *params)
{
    struct arena *arena = item->arena;
    enum json_kind kind = json_kind(walk->value);
    struct slice value = json_decode(arena, walk->value);
    struct slice name = walk->in_object ? json_decode(arena, walk->name)
                                        : slice_of(arena_printf(arena, "%zu", place));

    if (place > PARAMS_MAX_COUNT) {
        fields_refuse(item, field, "has more than %d entries", PARAMS_MAX_COUNT);
    } else if (!is_text(name, PARAM_NAME_MAX_SIZE)) {
        fields_refuse(item, field, "has a name that is not a string of up to %d bytes",
                      PARAM_NAME_MAX_SIZE);
    } else if (params_find(params, name) != NULL) {
        fields_refuse(item, field, "has \"%s\" twice", arena_text(arena, name));
    } else if ((kind == JSON_KIND_STRING || kind == JSON_KIND_NUMBER) && is_text(value, SIZE_MAX)) {
        params_add(params, arena_text(arena, name), arena_text(arena, value));
    } else if (kind != JSON_KIND_NULL) {
        fields_refuse(item, field, "must have a string or a number for \"%s\"",
                      arena_text(arena, name));
    }
}

const char *params_read(struct fields *item, const char *name)
{
    struct slice given = fields_raw(item, name, PARAMS_MAX_SIZE);
    enum json_kind kind = json_kind(given);
    struct json_walk walk = json_walk(given);
    struct list params = list_in(item->arena);

    if (kind != JSON_KIND_OBJECT && kind != JSON_KIND_ARRAY && fields_has(item, name))
        fields_refuse(item, name, "must be an object of names and values, or a list of values");
    for (size_t place = 1; fields_ok(item) && json_next(&walk); place++)
        read_one(item, name, &walk, place, &params);
    return params.count == 0 ? NULL : params_json(item->arena, &params);
}

struct list params_list(struct arena *arena, const char *params)
{
    struct json_walk walk = json_walk(slice_of(params));
    struct list list = list_in(arena);

    while (json_next(&walk))
        params_add(&list, json_find_text(arena, walk.name, ""),
                   json_find_text(arena, walk.value, ""));
    return list;
}

void params_add(struct list *params, const char *name, const char *value)
{
    struct text_pair *param = arena_alloc(params->arena, sizeof *param);

    *param = (struct text_pair){ name, value };
    list_append(params, param);
}

const struct text_pair *params_find(const struct list *params, struct slice name)
{
    LIST_EACH (struct text_pair, param, params) {
        if (slice_is(name, param->name))
            return param;
    }
    return NULL;
}

void params_put(struct buf *out, const char *name, const struct list *params)
{
    json_begin_object(out, name);
    LIST_EACH (struct text_pair, param, params) {
        json_put_name(out, slice_of(param->name));
        json_put_text(out, NULL, param->value);
    }
    json_end_object(out);
}

const char *params_json(struct arena *arena, const struct list *params)
{
    struct buf out = buf_in(arena);

    params_put(&out, NULL, params);
    return buf_text(&out);
}
