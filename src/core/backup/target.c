#include "core/backup/target.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "base/text/text.h"

enum rc target_init(struct target *target, struct arena *arena, struct err *err)
{
    if (text_starts_with(target->place, S3_SCHEME)) {
        target->driver = &s3_driver;
        return s3_init(target, arena, err);
    }

    /* A mistyped URL or a ~ would make a folder on the very disk that the backup is to outlive. */
    if (target->place[strcspn(target->place, ":/")] == ':' || target->place[0] == '~')
        return err_set(err, RC_INVALID, "give the whole path of a folder, or s3://bucket/prefix");
    target->driver = &folder_driver;
    return RC_OK;
}

void target_fini(struct target *target)
{
    curl_easy_cleanup(target->curl);
    target->curl = NULL;
}

enum rc target_make_folder(struct target *target, const char *name, struct err *err)
{
    if (target->driver->make_folder == NULL)
        return RC_OK;

    struct arena *arena = arena_new();
    enum rc rc = target->driver->make_folder(target, arena, name, err);

    arena_free(arena);
    return rc;
}

enum rc target_put(struct target *target, const char *name, struct slice bytes, struct err *err)
{
    struct arena *arena = arena_new();
    enum rc rc = target->driver->put(target, arena, name, bytes, err);

    arena_free(arena);
    return rc;
}

enum rc target_get(struct target *target, struct arena *arena, const char *name,
                   struct slice *bytes, struct err *err)
{
    return target->driver->get(target, arena, name, bytes, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

enum rc target_list(struct target *target, const char *folder, const char *start, size_t limit,
                    struct list *names, struct err *err)
{
    enum rc rc = target->driver->list(target, folder, start, limit, names, err);

    qsort(list_slots(names), names->count, sizeof(void *), compare_names);
    return rc;
}

enum rc target_remove(struct target *target, const char *name, struct err *err)
{
    struct arena *arena = arena_new();
    enum rc rc = target->driver->remove(target, arena, name, err);

    arena_free(arena);
    return rc;
}
