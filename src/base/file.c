#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"

#define FOLDER_MODE 0750
#define PRIVATE_MODE 0600

enum rc file_read(struct arena *arena, const char *path, struct slice *contents, struct err *err)
{
    return file_read_up_to(arena, path, FILE_MAX_SIZE, contents, err);
}

enum rc file_read_up_to(struct arena *arena, const char *path, size_t max_size,
                        struct slice *contents, struct err *err)
{
    FILE *file = fopen(path, "rbe");
    struct buf text = buf_in(arena);
    char chunk[4 * KIB];
    size_t size = sizeof chunk;
    enum rc rc = RC_OK;

    if (file == NULL)
        return err_set(err, RC_INVALID, "cannot read %s: %s", path, strerror(errno));

    while (size == sizeof chunk && text.size <= max_size) {
        size = fread(chunk, 1, sizeof chunk, file);
        buf_add(&text, (struct slice){ chunk, size });
    }
    if (ferror(file))
        rc = err_set(err, RC_INVALID, "cannot read %s: %s", path, strerror(errno));
    else if (text.size > max_size)
        rc = err_set(err, RC_TOO_LARGE, "%s is larger than %zu MB", path, max_size / MIB);

    fclose(file);
    *contents = buf_slice(&text);
    return rc;
}

/* A new name survives a power cut only after the folder that contains it is synced. */
static bool sync_folder_of(const char *path)
{
    int parent = open(dirname(strdupa(path)), O_RDONLY | O_CLOEXEC);
    bool synced = parent >= 0 && fsync(parent) == 0;

    if (parent >= 0)
        close(parent);
    return synced;
}

enum rc file_rename(const char *from, const char *to, struct err *err)
{
    if (rename(from, to) != 0 || !sync_folder_of(to))
        return err_set(err, RC_UNAVAILABLE, "cannot write %s: %s", to, strerror(errno));
    return RC_OK;
}

enum rc file_write(const char *path, struct slice contents, struct err *err)
{
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    GError *error = NULL;

    if (g_file_set_contents_full(path, contents.data, (gssize)contents.size, flags, PRIVATE_MODE,
                                 &error))
        return RC_OK;
    err_set(err, RC_UNAVAILABLE, "%s", error->message);
    g_error_free(error);
    return err->rc;
}

static bool make_folder(const char *path)
{
    if (mkdir(path, FOLDER_MODE) != 0)
        return errno == EEXIST;
    return sync_folder_of(path);
}

enum rc file_make_parents(const char *path, struct err *err)
{
    struct arena *arena = arena_new();
    enum rc rc = RC_OK;

    for (const char *at = path; *at != '\0' && rc == RC_OK; at++) {
        if (*at != '/' || at == path)
            continue;

        const char *folder = arena_text(arena, slice_between(path, at));

        if (!make_folder(folder))
            rc = err_set(err, RC_UNAVAILABLE, "cannot make %s: %s", folder, strerror(errno));
    }
    arena_free(arena);
    return rc;
}
