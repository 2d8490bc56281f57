#include <stdio.h>

#include "server/settings.h"

static enum exit_status run(struct invocation *call)
{
    const char *path = command_option(call, "config");
    struct settings settings;

    if (path == NULL)
        return command_misused(call, "name the settings file with --config");

    enum exit_status status = settings_load(&settings, call);

    if (status != EXIT_DONE)
        return status;
    LIST_EACH (const char, warning, &settings.node.warnings)
        printf("note: %s\n", warning);
    printf("%s: the settings are valid\n", path);
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "config", "FILE", "the settings, in YAML" },
    { 0 },
};

const struct command check_command = {
    .name = "check",
    .summary = "Check a settings file without starting anything",
    .example = "  bida check --config bida.yaml",
    .options = options,
    .run = run,
};
