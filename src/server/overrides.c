#include "server/overrides.h"

#include <glib.h>

#include "base/buf.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

#define PREFIX "BIDA_SET_"

/* Returns the name of the variable that replaces the setting, or NULL. */
static const char *variable_for(struct arena *arena, char **environment, struct slice setting)
{
    const char *name =
        arena_printf(arena, PREFIX "%s", text_upper(arena, arena_text(arena, setting)));

    return *text_or(g_environ_getenv(environment, name), "") == '\0' ? NULL : name;
}

bool overrides_exist(char **environment)
{
    while (*environment != NULL && !text_starts_with(*environment, PREFIX))
        environment++;
    return *environment != NULL;
}

static enum rc put_overrides(struct buf *out, char **environment, struct err *err)
{
    struct arena *arena = out->arena;

    for (char **entry = environment; *entry != NULL; entry++) {
        const char *equals = strchr(*entry, '=');
        struct yaml_file value;

        if (!text_starts_with(*entry, PREFIX) || equals == NULL || equals[1] == '\0')
            continue;

        const char *name = arena_text(arena, slice_between(*entry, equals));

        if (!text_is(name, text_upper(arena, name)))
            return err_set(err, RC_INVALID, "%s must be written in capital letters", name);
        if (yaml_text_read(&value, arena, name, slice_of(equals + 1), environment, err) != RC_OK)
            return err->rc;
        json_put_name(out, slice_of(text_lower(arena, name + strlen(PREFIX))));
        json_put_raw(out, NULL, value.json);
    }
    return RC_OK;
}

enum rc overrides_apply(struct slice *json, struct arena *arena, char **environment,
                        struct err *err)
{
    struct buf merged = buf_in(arena);

    /* The reader of the settings explains what is wrong with such a file. */
    if (json_kind(*json) != JSON_KIND_OBJECT && json_kind(*json) != JSON_KIND_NULL)
        return RC_OK;

    json_begin_object(&merged, NULL);
    for (struct json_walk walk = json_walk(*json); json_next(&walk);) {
        struct slice name = json_decode(arena, walk.name);

        if (variable_for(arena, environment, name) == NULL) {
            json_put_name(&merged, name);
            json_put_raw(&merged, NULL, walk.value);
        }
    }
    if (put_overrides(&merged, environment, err) != RC_OK)
        return err->rc;
    json_end_object(&merged);
    *json = buf_slice(&merged);
    return RC_OK;
}

enum rc overrides_locate(const struct yaml_file *file, struct arena *arena, char **environment,
                         struct err *err)
{
    const char *path = err->field + strspn(err->field, "/");
    const char *variable =
        variable_for(arena, environment, (struct slice){ path, strcspn(path, "/") });

    if (variable == NULL)
        return yaml_file_locate(file, err);
    return yaml_file_locate(&(struct yaml_file){ .path = variable, .lines = map_in(arena) }, err);
}
