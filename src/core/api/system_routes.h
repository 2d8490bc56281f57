/* system_routes.h - the routes about the server itself: health, metrics, status and the route list.
 * Filled in before the server starts; after that, any thread. */
#ifndef API_SYSTEM_ROUTES_H
#define API_SYSTEM_ROUTES_H

#include <stdatomic.h>

#include "core/api/metrics.h"
#include "core/api/router.h"
#include "core/engine/engine.h"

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

#endif
