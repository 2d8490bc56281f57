/* builtin_routes.h - the routes that belong to no feature. */
#ifndef API_BUILTIN_ROUTES_H
#define API_BUILTIN_ROUTES_H

#include <stdatomic.h>

#include "core/api/metrics.h"
#include "core/api/request.h"
#include "core/api/router.h"
#include "core/engine/engine.h"

/* system_routes.c: the routes about the server itself: health, metrics, status and the route list.
 * Filled in before the server starts; after that, any thread. */

/* The context of system_routes. */
struct system {
    struct engine *engine;
    const struct router *router;
    struct list metrics_sources;
    int64_t started_at_ms;
    bool is_paused;
    atomic_bool has_stale_settings; /* the latest reload has failed */
    const char *default_country;    /* as digits; for clients that check phone numbers themselves */
};

void system_init(struct system *system, struct arena *arena, struct engine *engine,
                 const struct router *router, const char *default_country);

void system_add_metrics(struct system *system, struct metrics_source source);

extern const struct route system_routes[];

/* backup_route.c: GET /v1/backup, which gives a copy of a SQLite store as it was at one moment.
 * The copy is made on a reader, so writes go on meanwhile. Any thread. */

/* The context of backup_routes. It starts as zeros. */
struct backups {
    atomic_bool is_copying; /* so that a reader is left for everything else */
    _Atomic int64_t latest_at_ms;
};

extern const struct route backup_routes[];

struct metrics_source backups_metrics(struct backups *backups);

#endif
