#include "base/clock.h"
#include "transports/beanstalk/internal.h"

void listener_stats_init(struct listener_stats *stats, struct arena *arena)
{
    *stats = (struct listener_stats){
        .tubes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .id = arena_printf(arena, "%08x%08x", g_random_int(), g_random_int()),
        .started_at_ms = clock_steady_ms(),
    };
    listener_stats_find_or_add(stats, DEFAULT_TUBE);
}

void listener_stats_fini(struct listener_stats *stats)
{
    g_hash_table_destroy(stats->tubes);
}

struct tube *listener_stats_find(const struct listener_stats *stats, const char *name)
{
    return g_hash_table_lookup(stats->tubes, name);
}

struct tube *listener_stats_find_or_add(struct listener_stats *stats, const char *name)
{
    struct tube *tube = listener_stats_find(stats, name);

    if (tube == NULL) {
        size_t size = strlen(name) + 1;

        tube = g_malloc0(sizeof *tube + size);
        memcpy(tube->name, name, size);
        g_hash_table_insert(stats->tubes, tube->name, tube);
    }
    return tube;
}

/* A tube with totals is kept. It is also a queue in the store, and their number is limited. */
void listener_stats_drop_unused(struct listener_stats *stats, struct tube *tube)
{
    if (!tube_is_known(tube) && tube->puts + tube->deletes + tube->pauses == 0)
        g_hash_table_remove(stats->tubes, tube->name);
}

bool tube_is_known(const struct tube *tube)
{
    return tube != NULL &&
           (tube->users + tube->watchers > 0 || strcmp(tube->name, DEFAULT_TUBE) == 0);
}
