/* file.h - small files and folders. Any thread. Errors name the path and the system's reason. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/arena.h"
#include "base/error.h"

#define FILE_MAX_SIZE (4 * MIB)

/* Reads a whole file of at most FILE_MAX_SIZE bytes. The result is NUL-terminated. */
MUST_USE enum rc file_read(struct arena *arena, const char *path, struct slice *contents,
                           struct err *err);

MUST_USE enum rc file_read_up_to(struct arena *arena, const char *path, size_t max_size,
                                 struct slice *contents, struct err *err);

/* Writes a file that only its owner may read, and syncs it. It gets its name once it is whole. */
MUST_USE enum rc file_write(const char *path, struct slice contents, struct err *err);

/* Renames a file within its folder, and syncs the folder. */
MUST_USE enum rc file_rename(const char *from, const char *to, struct err *err);

/* Makes the missing folders above `path`, and syncs each of them. */
MUST_USE enum rc file_make_parents(const char *path, struct err *err);

#endif
