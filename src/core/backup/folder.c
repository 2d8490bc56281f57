/* A backup's target that is a folder. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/text/text.h"
#include "core/backup/target.h"

static const char *path_of(const struct target *target, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/%s", target->place, name);
}

static enum rc check_room(const struct target *target, size_t size, struct err *err)
{
    struct statvfs disk;

    if (statvfs(target->place, &disk) != 0)
        return err_set(err, RC_UNAVAILABLE, "cannot read %s: %s", target->place, strerror(errno));
    if ((int64_t)(disk.f_bavail * disk.f_frsize) - (int64_t)size >= target->reserved_bytes)
        return RC_OK;
    return err_set(err, RC_UNAVAILABLE,
                   "its disk is nearly full, and the last %" PRId64 " MB are left for the store",
                   target->reserved_bytes / (int64_t)MIB);
}

static enum rc make_folder(struct target *target, struct arena *arena, const char *name,
                           struct err *err)
{
    return file_make_parents(path_of(target, arena, arena_printf(arena, "%s/", name)), err);
}

static enum rc put_file(struct target *target, struct arena *arena, const char *name,
                        struct slice bytes, struct err *err)
{
    if (check_room(target, bytes.size, err) != RC_OK)
        return err->rc;
    return file_write(path_of(target, arena, name), bytes, err);
}

static enum rc get_file(struct target *target, struct arena *arena, const char *name,
                        struct slice *bytes, struct err *err)
{
    return file_read_up_to(arena, path_of(target, arena, name), SIZE_MAX, bytes, err);
}

static enum rc list_folder(struct target *target, const char *folder, const char *start,
                           size_t limit, struct list *names, struct err *err)
{
    const char *path = path_of(target, names->arena, folder);
    DIR *entries = opendir(path);

    if (entries == NULL && errno == ENOENT)
        return RC_OK;
    if (entries == NULL)
        return err_set(err, RC_UNAVAILABLE, "cannot read %s: %s", path, strerror(errno));

    for (const struct dirent *entry; names->count < limit && (entry = readdir(entries)) != NULL;) {
        if (text_starts_with(entry->d_name, start) && entry->d_name[0] != '.')
            list_append(names, arena_strdup(names->arena, entry->d_name));
    }
    closedir(entries);
    return RC_OK;
}

static enum rc remove_entry(struct target *target, struct arena *arena, const char *name,
                            struct err *err)
{
    const char *path = path_of(target, arena, name);

    if (remove(path) == 0 || errno == ENOENT)
        return RC_OK;
    return err_set(err, RC_UNAVAILABLE, "cannot delete %s: %s", path, strerror(errno));
}

const struct target_driver folder_driver = {
    .make_folder = make_folder,
    .put = put_file,
    .get = get_file,
    .list = list_folder,
    .remove = remove_entry,
};
