#include <stdio.h>

#include "base/text/text.h"
#include "server/overrides.h"
#include "server/settings.h"

static void list_settings(struct arena *arena, const char *parent, const struct setting *table);

static void list_variants(struct arena *arena, const char *parent, const struct setting *setting)
{
    for (size_t i = 0; i < setting->count; i++) {
        struct setting_variant variant = setting->variant_at(i);
        const char *type = variant.name == NULL ? "" : arena_printf(arena, "(%s).", variant.name);

        list_settings(arena, arena_printf(arena, "%s%s", parent, type), variant.settings);
    }
}

static void list_settings(struct arena *arena, const char *parent, const struct setting *table)
{
    for (const struct setting *row = table; row != NULL && row->name != NULL; row++) {
        const char *values = setting_describe_values(arena, row);
        const char *fallback = setting_describe_default(arena, row);

        if (values != NULL && *row->name != '\0') {
            printf("%s%s\n    %s\n    Values: %s\n", parent, row->name, row->help, values);
            if (fallback != NULL)
                printf("    Default: %s\n", fallback);
        }
        list_settings(arena, arena_printf(arena, "%s%s.", parent, row->name), row->children);
    }
    for (const struct setting *row = table; row != NULL && row->name != NULL; row++) {
        if (row->type == SETTING_TYPE_VARIANT)
            list_variants(arena, parent, row);
    }
}

static enum exit_status run(struct invocation *call)
{
    const char *path = command_option(call, "config");
    struct settings settings;

    if (command_option(call, "list") != NULL) {
        list_settings(call->arena, "", server_settings);
        for (const struct feature *const *feature = features; *feature != NULL; feature++)
            list_settings(call->arena, "", (*feature)->settings);
        return EXIT_DONE;
    }
    if (path == NULL && !overrides_exist(call->environment))
        return command_misused(call, "name the settings file with --config");

    enum exit_status status = settings_load(&settings, call);

    if (status != EXIT_DONE)
        return status;
    LIST_EACH (const char, warning, &settings.node.warnings)
        printf("note: %s\n", warning);
    printf("%s: the settings are valid\n", text_or(path, "the environment"));
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "config", "FILE", "the settings file, in YAML" },
    { "list", NULL, "print every setting, with its allowed values and its default" },
    { 0 },
};

const struct command check_command = {
    .name = "check",
    .summary = "Check a settings file without starting anything",
    .example = "  bida check --config bida.yaml",
    .options = options,
    .run = run,
};
