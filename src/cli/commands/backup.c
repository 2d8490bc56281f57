/* `bida backup` saves a running server's store. The file gets its name only when it is whole. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "cli/common/client.h"

#define SQLITE_MAGIC "SQLite format 3"

static enum rc download(const struct invocation *call, FILE *file, struct err *err)
{
    struct client_request request = { .path = "/v1/backup", .download = file };
    struct slice none;
    char magic[sizeof SQLITE_MAGIC];

    if (client_send(call, request, &none, err) != RC_OK && !ferror(file))
        return err->rc;
    if (ferror(file) || fflush(file) != 0 || fsync(fileno(file)) != 0)
        return err_set(err, RC_UNAVAILABLE, "cannot write the backup; is its disk full?");
    if (pread(fileno(file), magic, sizeof magic, 0) != sizeof magic ||
        memcmp(magic, SQLITE_MAGIC, sizeof magic) != 0)
        return err_set(err, RC_UNAVAILABLE, "the server's reply is not a SQLite database");
    return RC_OK;
}

static enum rc save(const struct invocation *call, const char *path, int64_t *size, struct err *err)
{
    char *partial = (char *)arena_printf(call->arena, "%s.part-XXXXXX", path);
    int fd = mkstemp(partial);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "wb");

    if (file == NULL)
        return err_set(err, RC_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));

    enum rc rc = download(call, file, err);

    *size = ftello(file);
    fclose(file);
    if (rc == RC_OK)
        rc = file_rename(partial, path, err);
    if (rc != RC_OK)
        unlink(partial);
    return rc;
}

static enum exit_status run(struct invocation *call)
{
    const char *path = list_first(call->operands);
    struct buf summary = buf_in(call->arena);
    struct err err;
    int64_t size = 0;

    if (path == NULL || *path == '\0' || text_is(path, "-") || text_is(strrchr(path, '/'), "/"))
        return command_misused(call, "name the file to write");

    /* An existing file may be the only good backup, or the store itself. */
    if (access(path, F_OK) == 0)
        return command_failed("%s already exists; give each backup a new name", path);
    if (file_make_parents(path, &err) != RC_OK || save(call, path, &size, &err) != RC_OK)
        return command_failed("%s", err.detail);

    json_begin_object(&summary, NULL);
    json_put_text(&summary, "file", path);
    json_put_int(&summary, "bytes", size);
    json_end_object(&summary);
    if (!client_printed_json(call, buf_slice(&summary)))
        printf("saved %s (%" PRId64 " bytes)\n", path, size);
    return EXIT_DONE;
}

const struct command backup_command = {
    .name = "backup",
    .summary = "Save a consistent copy of a running server's SQLite store",
    .operands = "FILE",
    .max_operands = 1,
    .example = "  bida backup /var/backups/bida/$(date +%F).db",
    .is_client = true,
    .run = run,
};
