/* target.h - a folder or an S3 bucket that holds a backup. One thread at a time, and each call
 * blocks. A name is a file's path within the target, and has at most one folder. */
#ifndef CORE_BACKUP_TARGET_H
#define CORE_BACKUP_TARGET_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/list.h"

#define S3_SCHEME "s3://"

enum s3_style {
    S3_STYLE_AUTO,
    S3_STYLE_PATH,    /* https://endpoint/bucket/key */
    S3_STYLE_VIRTUAL, /* https://bucket.endpoint/key */
    S3_STYLE_COUNT,
};

extern const char *const s3_style_names[S3_STYLE_COUNT];

/* Set the members of the first two groups, leave the rest zero, and call target_init. */
struct target {
    const char *place; /* a folder's path, or s3://bucket/prefix */

    /* These are for a bucket. The first two may be NULL. */
    const char *endpoint;
    const char *region;
    const char *access_key;
    const char *secret_key;
    enum s3_style style;

    /* A folder refuses a file that would leave less than this free on its disk. */
    int64_t reserved_bytes;

    /* Any thread may set this, by the steady clock. A transfer is then given up at that time. */
    atomic_int_fast64_t deadline_ms;

    /* Only the drivers use these. */
    const struct target_driver *driver;
    const char *bucket_url;
    const char *prefix;
    void *curl;
};

/* Checks the settings, and reaches nothing yet. What it derives from them is in `arena`. */
MUST_USE enum rc target_init(struct target *target, struct arena *arena, struct err *err);
void target_fini(struct target *target);

/* Makes a folder within the target, and the target's own. */
MUST_USE enum rc target_make_folder(struct target *target, const char *name, struct err *err);

/* Once this has succeeded, the file is whole and durable. It is never seen in part. */
MUST_USE enum rc target_put(struct target *target, const char *name, struct slice bytes,
                            struct err *err);

MUST_USE enum rc target_get(struct target *target, struct arena *arena, const char *name,
                            struct slice *bytes, struct err *err);

/* Appends the names of up to `limit` entries of a folder that start with `start`, and sorts the
 * list. The folder "" is the top, and one that does not exist is empty. */
MUST_USE enum rc target_list(struct target *target, const char *folder, const char *start,
                             size_t limit, struct list *names, struct err *err);

/* Removes a file or an empty folder. One that does not exist is no error. */
MUST_USE enum rc target_remove(struct target *target, const char *name, struct err *err);

/* Each call of a driver gets an arena that lasts for that call, or for its result. */
struct target_driver {
    /* It is NULL if folders are only a part of their files' names. */
    enum rc (*make_folder)(struct target *target, struct arena *arena, const char *name,
                           struct err *err);
    enum rc (*put)(struct target *target, struct arena *arena, const char *name, struct slice bytes,
                   struct err *err);
    enum rc (*get)(struct target *target, struct arena *arena, const char *name,
                   struct slice *bytes, struct err *err);
    enum rc (*list)(struct target *target, const char *folder, const char *start, size_t limit,
                    struct list *names, struct err *err);
    enum rc (*remove)(struct target *target, struct arena *arena, const char *name,
                      struct err *err);
};

extern const struct target_driver folder_driver;
extern const struct target_driver s3_driver;

MUST_USE enum rc s3_init(struct target *target, struct arena *arena, struct err *err);

#endif
