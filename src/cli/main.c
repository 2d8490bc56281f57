#include <curl/curl.h>
#include <stdio.h>

#include "base/os/command.h"
#include "base/text/text.h"

static const struct command *const commands[] = {
    &serve_command,  &check_command,    &send_command,      &status_command,
    &jobs_command,   &messages_command, &batch_command,     &parcel_command,
    &packet_command, &retry_command,    &providers_command, &alerts_command,
    &audit_command,  &backup_command,   &copy_command,      &reload_command,
};

static void print_usage(FILE *out)
{
    fputs("bida runs the work that a shop must neither lose nor do twice.\n\n"
          "Usage: bida COMMAND [OPTIONS]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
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
        return (int)command_failed("the output could not be written whole");
    return (int)status;
}
