#include "base/os/command.h"

#include <getopt.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text/text.h"

#define MOST_OPTIONS 32
#define HELP_COLUMN 26

static const struct command_option client_options[] = {
    { "url", "URL", "the server's URL; default $BIDA_URL, or http://127.0.0.1:8740" },
    { "token", "TOKEN", "the API token; default $BIDA_TOKEN" },
    { "json", NULL, "print the server's JSON instead of a table" },
    { 0 },
};

static const struct command_option help_option = { "help", NULL, "show this help" };

static struct list options_of(const struct command *command, struct arena *arena)
{
    struct list options = list_in(arena);

    for (size_t i = 0; command->options != NULL && command->options[i].name != NULL; i++)
        list_append(&options, &command->options[i]);
    for (size_t i = 0; command->is_client && client_options[i].name != NULL; i++)
        list_append(&options, &client_options[i]);
    list_append(&options, &help_option);
    REQUIRE(options.count < MOST_OPTIONS);
    return options;
}

static void print_help(const struct command *command, const struct list *options)
{
    printf("Usage: bida %s [OPTIONS]%s%s\n\n%s.\n\nOptions:\n", command->name,
           command->operands == NULL ? "" : " ", command->operands == NULL ? "" : command->operands,
           command->summary);
    LIST_EACH (struct command_option, option, options) {
        int width = printf("  --%s %s", option->name, option->argument ? option->argument : "");

        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
    printf("\nExample:\n%s\n", command->example);
}

/* Returns whether `word` is "--" followed by the name of one of the options. */
static bool names_option(const struct list *options, const char *word)
{
    LIST_EACH (struct command_option, option, options) {
        if (text_starts_with(word, "--") && text_is(word + strlen("--"), option->name))
            return true;
    }
    return false;
}

static enum exit_status refuse_option(const struct invocation *call, const struct list *options,
                                      const char *typed)
{
    const char *names[MOST_OPTIONS];
    struct slice name = { typed, strcspn(typed, "=") };
    const char *shown = arena_text(call->arena, name);

    if (names_option(options, shown))
        return command_misused(call, "%s takes no value", shown);
    for (size_t i = 0; i < options->count; i++)
        names[i] = ((const struct command_option *)options->items[i])->name;

    const char *meant = text_closest(shown + strspn(shown, "-"), names, options->count);

    if (meant != NULL)
        return command_misused(call, "%s is not an option; did you mean --%s?", shown, meant);
    return command_misused(call, "%s is not an option", shown);
}

static enum exit_status read_arguments(struct invocation *call, const struct list *options,
                                       int argc, char **argv)
{
    struct option table[MOST_OPTIONS] = { 0 };
    int found;
    int index;

    for (size_t i = 0; i < options->count; i++) {
        const struct command_option *option = options->items[i];

        table[i].name = option->name;
        table[i].has_arg = option->argument == NULL ? no_argument : required_argument;
    }

    while ((found = getopt_long(argc, argv, ":h", table, &index)) != -1) {
        if (found == ':')
            return command_misused(call, "%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt != 0)
            return command_misused(
                call, "-%c is not an option; put -- before an argument that starts with -", optopt);
        if (found == '?')
            return refuse_option(call, options, argv[optind - 1]);

        const struct command_option *option = found == 'h' ? &help_option : options->items[index];
        const char *typed = argv[optarg == argv[optind - 1] ? optind - 2 : optind - 1];

        /* getopt_long accepts any prefix of a name, and so it would read a stray --to as
         * --token. */
        if (found != 'h' && !text_starts_with(typed + strlen("--"), option->name))
            return refuse_option(call, options, typed);
        /* An unset shell variable leaves an empty value, which would widen a filter or drop a key.
         * Unquoted, it makes the next option the value, which could hide a --dry-run. */
        if (optarg != NULL && (*optarg == '\0' || names_option(options, optarg)))
            return command_misused(call, "--%s needs a value", option->name);
        map_put(&call->options, slice_of(option->name), optarg == NULL ? "true" : optarg);
    }

    for (int i = optind; i < argc; i++)
        list_append(&call->operands, argv[i]);
    if (call->operands.count > call->command->max_operands)
        return command_misused(call,
                               "too many arguments; put quotes around an argument that has spaces");
    return EXIT_DONE;
}

static enum exit_status run_subcommand(const struct invocation *call, const struct subcommand *sub)
{
    for (const struct command_option *option = call->command->options; option->name; option++) {
        if (command_option(call, option->name) != NULL &&
            !g_strv_contains(sub->options, option->name))
            return command_misused(call, "--%s does not go with %s here", option->name,
                                   sub->action);
    }
    return sub->run(call);
}

static enum exit_status choose_subcommand(const struct invocation *call)
{
    for (const struct subcommand *sub = call->command->subcommands; sub->action != NULL; sub++) {
        if (text_is(list_first(call->operands), sub->action) &&
            call->operands.count == 1 + sub->operands &&
            (sub->needs == NULL || command_option(call, sub->needs) != NULL))
            return run_subcommand(call, sub);
    }
    return command_misused(call, "the arguments must be: %s", call->command->operands);
}

enum exit_status command_run(const struct command *command, int argc, char **argv)
{
    struct arena *arena = arena_new();
    struct invocation call = { command, arena, map_in(arena), list_in(arena), environ };
    struct list options = options_of(command, arena);
    enum exit_status status = read_arguments(&call, &options, argc, argv);

    if (status == EXIT_DONE && command_option(&call, "help") != NULL)
        print_help(command, &options);
    else if (status == EXIT_DONE)
        status = command->run != NULL ? command->run(&call) : choose_subcommand(&call);
    arena_free(arena);
    return status;
}

const char *command_option(const struct invocation *call, const char *name)
{
    return map_get(&call->options, slice_of(name));
}

const char *command_setting(const struct invocation *call, const char *option, const char *variable)
{
    const char *value = command_option(call, option);

    if (value == NULL)
        value = g_environ_getenv(call->environment, variable);
    return value == NULL || *value == '\0' ? NULL : value;
}

enum exit_status command_failed(const char *format, ...)
{
    va_list args;

    fputs("bida: ", stderr);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    return EXIT_FAILED;
}

enum exit_status command_misused(const struct invocation *call, const char *format, ...)
{
    va_list args;

    fprintf(stderr, "bida %s: ", call->command->name);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nTry: bida %s --help\n", call->command->name);
    return EXIT_MISUSED;
}
