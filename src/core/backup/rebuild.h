/* rebuild.h - makes the file of a SQLite store from a continuous backup. One thread. */
#ifndef CORE_BACKUP_REBUILD_H
#define CORE_BACKUP_REBUILD_H

#include "core/backup/target.h"

/* Writes the store into the empty file `fd`, as it was at the latest point that is not after
 * `*date_ms`, and sets that to the point's date. It does not sync the file. */
MUST_USE enum rc backup_rebuild(struct target *target, int64_t *date_ms, int fd, struct err *err);

#endif
