#include <curl/curl.h>
#include <stdio.h>

#include "base/os/command.h"
#include "base/text/text.h"

/* The row ROW(send) stands for the constant send_command. The help lists them in this order. */
#define COMMANDS(ROW) \
    ROW(serve)        \
    ROW(check)        \
    ROW(send)         \
    ROW(status)       \
    ROW(health)       \
    ROW(nodes)        \
    ROW(jobs)         \
    ROW(messages)     \
    ROW(batch)        \
    ROW(schedule)     \
    ROW(parcel)       \
    ROW(packet)       \
    ROW(retry)        \
    ROW(providers)    \
    ROW(suppressions) \
    ROW(account)      \
    ROW(alerts)       \
    ROW(audit)        \
    ROW(backup)       \
    ROW(restore)      \
    ROW(copy)         \
    ROW(reload)

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,

COMMANDS(DECLARE)

static const struct command *const commands[] = { COMMANDS(LIST) };

static void print_usage(FILE *out)
{
    fputs("bida runs the work that a shop must neither lose nor do twice.\n\n"
          "Usage: bida COMMAND [OPTIONS]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nRun \"bida COMMAND --help\" for its options and an example.\n", out);
}

static enum exit_status dispatch(int argc, char **argv)
{
    const char *names[COUNT_OF(commands)];

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i]->name) == 0)
            return command_run(commands[i], argc, argv);
        names[i] = commands[i]->name;
    }

    const char *meant = text_closest(argv[0], names, COUNT_OF(names));

    if (meant != NULL)
        command_failed("\"%s\" is not a command; did you mean \"%s\"?", argv[0], meant);
    else
        command_failed("\"%s\" is not a command; try: bida --help", argv[0]);
    return EXIT_MISUSED;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_MISUSED;
    }
    if (text_is(argv[1], "--help") || text_is(argv[1], "-h") || text_is(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("bida " BIDA_VERSION);
        return EXIT_DONE;
    }

    REQUIRE(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);

    enum exit_status status = dispatch(argc - 1, argv + 1);

    curl_global_cleanup();
    if (status == EXIT_DONE && strcmp(argv[1], "serve") != 0 &&
        (fflush(stdout) != 0 || ferror(stdout)))
        return (int)command_failed("cannot write all of the output");
    return (int)status;
}
