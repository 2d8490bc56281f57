#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/command.h"
#include "db/migrations/copy_store.h"

#define BAR "########################################"
#define BAR_WIDTH ((int)sizeof BAR - 1)

/* Without a terminal to redraw, one line is printed for each tenth of the work. */
#define STEPS_IN_A_LOG 10

static struct copy_progress last_shown = { .rows_done = -1 };

static void show_progress(const struct copy_progress *progress)
{
    int64_t total = max_i64(progress->row_count, 1);
    bool redraws = isatty(STDERR_FILENO);
    int64_t steps = redraws ? total : STEPS_IN_A_LOG;
    bool has_moved = progress->rows_done * steps / total != last_shown.rows_done * steps / total ||
                     progress->is_verifying != last_shown.is_verifying;

    if (!has_moved)
        return;
    fprintf(stderr, "%-9s [%-*.*s] %3d%%  %" PRId64 " of %" PRId64 " rows%c",
            progress->is_verifying ? "verifying" : "copying", BAR_WIDTH,
            (int)(progress->rows_done * BAR_WIDTH / total), BAR,
            (int)(progress->rows_done * 100 / total), progress->rows_done, progress->row_count,
            redraws && progress->rows_done < total ? '\r' : '\n');
    last_shown = *progress;
}

static enum exit_status run(struct invocation *call)
{
    struct copy_options copy = {
        .from_url = command_setting(call, "from", "BIDA_FROM"),
        .to_url = command_setting(call, "to", "BIDA_TO"),
        .report = show_progress,
    };
    struct err err;

    if (copy.from_url == NULL || copy.to_url == NULL)
        return command_misused(call, "name both stores, with --from and --to");
    if (db_check_url(copy.from_url, &err) != RC_OK)
        return command_misused(call, "--from is not valid: %s", err.detail);
    if (db_check_url(copy.to_url, &err) != RC_OK)
        return command_misused(call, "--to is not valid: %s", err.detail);

    signal(SIGPIPE, SIG_IGN);
    if (db_copy(&copy, &err) != RC_OK)
        return command_failed("%s", err.detail);
    printf("copied and verified %" PRId64 " rows; bida now starts only on the new store\n",
           last_shown.row_count);
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "from", "URL", "the store to copy, which no bida may be using; default $BIDA_FROM" },
    { "to", "URL", "an empty store, of any kind; default $BIDA_TO" },
    { 0 },
};

const struct command copy_command = {
    .name = "copy",
    .summary = "Copy a stopped store to another, and verify the copy",
    .example = "  bida copy --from sqlite:data/bida.db --to mysql://bida:secret@db.internal/shop",
    .options = options,
    .run = run,
};
