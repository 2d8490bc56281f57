/* listener_stats.h - what a listener knows without the store: which tubes its connections refer to,
 * and what they have asked since it started. Only on the listener's thread. */
#ifndef BEANSTALK_LISTENER_STATS_H
#define BEANSTALK_LISTENER_STATS_H

#include <glib.h>

#include "transports/beanstalk/protocol/command.h"

#define DEFAULT_TUBE "default"

struct tube {
    int64_t users;
    int64_t watchers;
    int64_t waiting;
    int64_t puts;
    int64_t deletes;
    int64_t pauses;
    char name[];
};

struct listener_stats {
    GHashTable *tubes; /* by name */
    const char *id;
    int64_t started_at_ms; /* by the steady clock */
    int64_t commands[VERB_COUNT];
    int64_t total_jobs;
    int64_t connections;
    int64_t total_connections;
    int64_t producers;
    int64_t workers;
    int64_t waiting;
};

void listener_stats_init(struct listener_stats *stats, struct arena *arena);
void listener_stats_fini(struct listener_stats *stats);

/* NULL if no connection refers to the tube, and nothing has been counted for it. */
struct tube *listener_stats_find(const struct listener_stats *stats, const char *name);

/* Adds the tube if it is not there. The caller then counts something in it. */
struct tube *listener_stats_find_or_add(struct listener_stats *stats, const char *name);

/* After a count is lowered: frees the tube if nothing is left to know of it. */
void listener_stats_drop_unused(struct listener_stats *stats, struct tube *tube);

/* Whether the tube exists even if it has no job. NULL is allowed. */
bool tube_is_known(const struct tube *tube);

#endif
