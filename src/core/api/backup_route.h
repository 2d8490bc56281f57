/* backup_route.h - GET /v1/backup, which gives a copy of a SQLite store as it was at one moment.
 * The copy is made on a reader, so writes go on meanwhile. Any thread. */
#ifndef API_BACKUP_ROUTE_H
#define API_BACKUP_ROUTE_H

#include <stdatomic.h>

#include "core/api/metrics.h"
#include "core/api/request.h"

/* The context of backup_routes. It starts as zeros. */
struct backups {
    atomic_bool is_copying; /* so that a reader is left for everything else */
    _Atomic int64_t latest_at_ms;
};

extern const struct route backup_routes[];

struct metrics_source backups_metrics(struct backups *backups);

#endif
