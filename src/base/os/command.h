/* command.h - the commands of the `bida` program, their options and their help. Main thread
 * only. */
#ifndef BASE_OS_COMMAND_H
#define BASE_OS_COMMAND_H

#include "base/buf.h"
#include "base/map.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_MISUSED = 2,
};

struct command_option {
    const char *name;
    const char *argument; /* its name in the help; NULL if it takes none */
    const char *help;
};

/* This is a command line that has been parsed. */
struct invocation {
    const struct command *command;
    struct arena *arena;
    struct map options;
    struct list operands;
    char **environment; /* NAME=value strings, and then NULL */
};

/* Makes a list of names that ends with NULL. */
#define OPTIONS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* This is one way to call a command whose first argument says what to do. */
struct subcommand {
    const char *action;
    size_t operands;   /* after the action */
    const char *needs; /* the option that selects it, or NULL */
    const char *const *options;
    enum exit_status (*run)(const struct invocation *call);
};

/* Both lists end with an empty entry, and may be NULL. */
struct command {
    const char *name;
    const char *summary;
    const char *operands; /* as the help shows them */
    size_t max_operands;
    const char *example;
    const struct command_option *options;
    bool is_client; /* it also takes --url, --token and --json */

    /* A command has one of these two. The first subcommand that fits the arguments is run. */
    enum exit_status (*run)(struct invocation *call);
    const struct subcommand *subcommands;
};

/* Reads the arguments and runs the command, or prints its help. argv[0] is the command's name. */
enum exit_status command_run(const struct command *command, int argc, char **argv);

/* Returns the option's argument, "true" if it takes none, or NULL if it was not given. */
const char *command_option(const struct invocation *call, const char *name);

/* Returns the option's argument, or else the environment variable. An empty value gives NULL. */
const char *command_setting(const struct invocation *call, const char *option,
                            const char *variable);

/* These print to standard error, and return the status to exit with. */
enum exit_status command_failed(const char *format, ...) PRINTF_LIKE(1);
enum exit_status command_misused(const struct invocation *call, const char *format, ...)
    PRINTF_LIKE(2);

#endif
