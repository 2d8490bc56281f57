/* `bida restore` makes a store from a backup. It builds a SQLite file under another name, and then
 * renames that or copies it to a database server, so a restore that fails leaves no store. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json/fields.h"
#include "base/os/command.h"
#include "base/os/log.h"
#include "base/text/text.h"
#include "cli/common/client.h"
#include "core/backup/rebuild.h"
#include "db/migrations/copy_store.h"
#include "db/migrations/restore_mark.h"

#define COPY_STEP_SIZE (64 * MIB)

struct restore {
    const struct invocation *call;
    const char *store_url;
    const char *store_path; /* NULL if the store is on a server */
    struct target source;
    bool is_from_file;
    int64_t date_ms; /* first the one that was asked for, or 0, and then that of the backup */
};

static enum rc read_options(struct restore *restore, struct err *err)
{
    const struct invocation *call = restore->call;
    struct target *source = &restore->source;
    struct fields options;
    struct stat status;

    err_clear(err);
    fields_open(&options, call->arena, client_options_body(call, OPTIONS("at", "addressing")), "",
                err);
    options.noun = "option";
    restore->date_ms = fields_past_time(&options, "at");
    source->style = fields_choice(&options, "addressing", s3_style_names, S3_STYLE_COUNT, 0);
    if (fields_close(&options) != RC_OK)
        return err->rc;

    if (restore->date_ms > clock_wall_ms())
        return err_set(err, RC_INVALID, "--at is in the future; check its time zone");

    restore->store_url = command_setting(call, "store", "BIDA_SET_STORE");
    if (restore->store_url == NULL)
        return err_set(err, RC_INVALID, "name the store, with --store");
    if (db_check_url(restore->store_url, err) != RC_OK)
        return err_wrap(err, "--store is not valid");
    restore->store_path = db_file_of(call->arena, restore->store_url);

    source->place = command_option(call, "from");
    if ((source->place == NULL) == (command_option(call, "in-place") == NULL))
        return err_set(err, RC_INVALID, "give either --from or --in-place");
    if (source->place == NULL)
        return RC_OK;

    restore->is_from_file = stat(source->place, &status) == 0 && !S_ISDIR(status.st_mode);
    if (restore->is_from_file && restore->date_ms != 0)
        return err_set(err, RC_INVALID, "a file has only one moment, so --at does not go with it");

    source->endpoint = command_setting(call, "endpoint", "AWS_ENDPOINT_URL");
    source->region = command_setting(call, "region", "AWS_REGION");
    source->access_key = getenv("AWS_ACCESS_KEY_ID");
    source->secret_key = getenv("AWS_SECRET_ACCESS_KEY");
    if (text_starts_with(source->place, S3_SCHEME) &&
        (source->access_key == NULL || source->secret_key == NULL))
        return err_set(err, RC_INVALID, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    return target_init(source, call->arena, err);
}

/* SQLite would apply a log that is left from another store to the new one. */
static enum rc refuse_existing(struct arena *arena, const char *path, struct err *err)
{
    const char *const taken[] = { path, arena_printf(arena, "%s-wal", path) };

    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        if (access(taken[i], F_OK) == 0) {
            return err_set(err, RC_CONFLICT,
                           "%s exists, and a restore never replaces a store; stop bida, and move "
                           "the store's folder away first",
                           taken[i]);
        }
    }
    return RC_OK;
}

/* A store's own file cannot be copied while a server has it open. */
static enum rc copy_file(const char *path, int to, struct err *err)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t copied = from < 0 || flock(from, LOCK_SH | LOCK_NB) != 0 ? -1 : 1;

    while (copied > 0)
        copied = sendfile(to, from, NULL, COPY_STEP_SIZE);
    if (copied < 0) {
        err_set(err, RC_UNAVAILABLE, "cannot copy %s: %s", path,
                errno == EWOULDBLOCK ? "it is in use by another bida" : strerror(errno));
    }
    if (from >= 0)
        close(from);
    return copied < 0 ? err->rc : RC_OK;
}

/* After a crash, the latest commits of a store are only in its log. */
static enum rc copy_log(struct arena *arena, const char *from, const char *to, struct err *err)
{
    const char *log = arena_printf(arena, "%s-wal", from);

    if (access(log, F_OK) != 0)
        return RC_OK;

    int fd = creat(arena_printf(arena, "%s-wal", to), S_IRUSR | S_IWUSR);
    enum rc rc = copy_file(log, fd, err);

    close(fd);
    return rc;
}

static enum rc fetch(struct restore *restore, const char *path, int fd, struct err *err)
{
    const char *source = restore->source.place;

    if (!restore->is_from_file) {
        restore->date_ms = restore->date_ms == 0 ? UNLIMITED : restore->date_ms;
        return backup_rebuild(&restore->source, &restore->date_ms, fd, err);
    }
    if (copy_file(source, fd, err) != RC_OK)
        return err->rc;
    return copy_log(restore->call->arena, source, path, err);
}

static void ignore_progress(const struct copy_progress *progress)
{
    (void)progress;
}

static enum rc install(struct restore *restore, const char *path, struct err *err)
{
    struct arena *arena = restore->call->arena;
    struct copy_options copy = { arena_printf(arena, "sqlite:%s", path), restore->store_url,
                                 ignore_progress };

    if (db_check_integrity(copy.from_url, err) != RC_OK ||
        db_mark_restored(copy.from_url, &restore->date_ms, err) != RC_OK)
        return err_wrap(err, "%s cannot be restored", restore->source.place);
    if (restore->store_path == NULL)
        return db_copy(&copy, err);

    /* Closing the file has emptied its log into it, unless the disk is full. */
    if (access(arena_printf(arena, "%s-wal", path), F_OK) == 0)
        return err_set(err, RC_UNAVAILABLE, "cannot write %s; is its disk full?", path);

    /* A server may have started there meanwhile. */
    if (refuse_existing(arena, restore->store_path, err) != RC_OK)
        return err->rc;
    return file_rename(path, restore->store_path, err);
}

/* Root often runs a restore, but the server's own user must be able to open the store. */
static void give_to_folders_owner(int fd, const char *path)
{
    char *folder = g_path_get_dirname(path);
    struct stat status;

    if (geteuid() == 0 && stat(folder, &status) == 0 &&
        fchown(fd, status.st_uid, status.st_gid) != 0)
        fprintf(stderr, "bida: the store still belongs to root: %s\n", strerror(errno));
    g_free(folder);
}

static enum rc restore_from_backup(struct restore *restore, struct err *err)
{
    struct arena *arena = restore->call->arena;
    const char *beside = text_or(restore->store_path, "./bida.db");
    char *path = (char *)arena_printf(arena, "%s.part-XXXXXX", beside);

    if (restore->store_path != NULL && (refuse_existing(arena, restore->store_path, err) != RC_OK ||
                                        file_make_parents(path, err) != RC_OK))
        return err->rc;

    int fd = mkstemp(path);

    if (fd < 0)
        return err_set(err, RC_UNAVAILABLE, "cannot write %s: %s", beside, strerror(errno));

    enum rc rc = fetch(restore, path, fd, err);

    give_to_folders_owner(fd, path);
    if (rc == RC_OK && fsync(fd) != 0)
        rc = err_set(err, RC_UNAVAILABLE, "cannot write %s: %s", beside, strerror(errno));
    close(fd);
    if (rc == RC_OK)
        rc = install(restore, path, err);

    for (const char *const *suffix = OPTIONS("", "-wal", "-shm"); *suffix != NULL; suffix++)
        unlink(arena_printf(arena, "%s%s", path, *suffix));
    target_fini(&restore->source);
    return rc;
}

static enum exit_status run(struct invocation *call)
{
    struct restore restore = { .call = call };
    struct err err;

    if (read_options(&restore, &err) != RC_OK)
        return command_misused(call, "%s", err.detail);

    signal(SIGPIPE, SIG_IGN);
    log_set_level(LOG_WARN);
    if ((restore.source.place == NULL ? db_mark_restored(restore.store_url, &restore.date_ms, &err)
                                      : restore_from_backup(&restore, &err)) != RC_OK)
        return command_failed("%s", err.detail);

    printf("the store is restored as it was at %s\n"
           "start bida, and then run \"bida status\" to see what waits for your decision\n",
           time_text(call->arena, restore.date_ms));
    return EXIT_DONE;
}

static const struct command_option options[] = {
    { "from", "BACKUP", "a file from \"bida backup\", or the folder or s3:// URL in backup.to" },
    { "store", "URL", "the store to make, which must be new; default $BIDA_SET_STORE" },
    { "at", "TIME", "the moment to go back to, or how long ago, as in 2h; default the latest" },
    { "in-place", NULL, "only mark a store that a database's own tools have restored" },
    { "endpoint", "URL", "as in the settings; default $AWS_ENDPOINT_URL" },
    { "region", "NAME", "as in the settings; default $AWS_REGION" },
    { "addressing", "STYLE", "as in the settings" },
    { 0 },
};

const struct command restore_command = {
    .name = "restore",
    .summary = "Make a store from a backup, so that it does nothing twice",
    .example = "  bida restore --from s3://backups/bida --store sqlite:/var/lib/bida/bida.db\n"
               "  (the bucket's keys are read from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)",
    .options = options,
    .run = run,
};
