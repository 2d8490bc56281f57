/* builtin_routes.h - the routes that belong to no feature: health, metrics, status, the list of
 * routes and backups. Their contexts are filled in before the server starts. Any thread. */
#ifndef CORE_API_BUILTIN_ROUTES_H
#define CORE_API_BUILTIN_ROUTES_H

#include <stdatomic.h>

#include "core/api/metrics.h"
#include "core/api/router.h"
#include "core/engine/engine.h"

/* This is the context of system_routes. */
struct system {
    struct engine *engine;
    const struct router *router;
    struct list metrics_sources;
    int64_t started_at_ms;
    bool is_paused;
    const char *restore_notice;     /* NULL unless the store was restored in the last days */
    atomic_bool has_stale_settings; /* the latest reload has failed */
    const char *default_country;    /* as digits; for clients that check phone numbers themselves */
};

void system_init(struct system *system, struct arena *arena, struct engine *engine,
                 const struct router *router, const char *default_country);

void system_add_metrics(struct system *system, struct metrics_source source);

extern const struct route system_routes[];

/* This is the context of backup_routes, and starts as zeros. A backup is a copy of a SQLite store
 * at one moment. It is made on a reader, so writes go on meanwhile. */
struct backups {
    atomic_bool is_copying; /* only one at a time, so that a reader is left for other work */
    _Atomic int64_t latest_at_ms;
};

extern const struct route backup_routes[];

struct metrics_source backups_metrics(struct backups *backups);

#endif
