#include "transports/beanstalk/listener_stats.h"

#include "base/clock.h"

void listener_stats_init(struct listener_stats *listener_stats, struct arena *arena)
{
    *listener_stats = (struct listener_stats){
        .tubes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .id = arena_printf(arena, "%08x%08x", g_random_int(), g_random_int()),
        .started_at_ms = clock_steady_ms(),
    };
    listener_stats_tube(listener_stats, DEFAULT_TUBE);
}

void listener_stats_fini(struct listener_stats *listener_stats)
{
    g_hash_table_destroy(listener_stats->tubes);
}

struct tube *listener_stats_find(const struct listener_stats *listener_stats, const char *name)
{
    return g_hash_table_lookup(listener_stats->tubes, name);
}

struct tube *listener_stats_tube(struct listener_stats *listener_stats, const char *name)
{
    struct tube *tube = listener_stats_find(listener_stats, name);

    if (tube == NULL) {
        size_t size = strlen(name) + 1;

        tube = g_malloc0(sizeof *tube + size);
        memcpy(tube->name, name, size);
        g_hash_table_insert(listener_stats->tubes, tube->name, tube);
    }
    return tube;
}

/* A tube with a total is a queue in the store, and those are limited in number. */
void listener_stats_tidy(struct listener_stats *listener_stats, struct tube *tube)
{
    if (!tube_is_known(tube) && tube->puts + tube->deletes + tube->pauses == 0)
        g_hash_table_remove(listener_stats->tubes, tube->name);
}

bool tube_is_known(const struct tube *tube)
{
    return tube != NULL &&
           (tube->users + tube->watchers > 0 || strcmp(tube->name, DEFAULT_TUBE) == 0);
}
