#include "transports/beanstalk/listener_stats.h"

#include "base/clock.h"

void census_init(struct census *census, struct arena *arena)
{
    *census = (struct census){
        .tubes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .id = arena_printf(arena, "%08x%08x", g_random_int(), g_random_int()),
        .started_at_ms = clock_steady_ms(),
    };
    census_tube(census, DEFAULT_TUBE);
}

void census_fini(struct census *census)
{
    g_hash_table_destroy(census->tubes);
}

struct tube *census_find(const struct census *census, const char *name)
{
    return g_hash_table_lookup(census->tubes, name);
}

struct tube *census_tube(struct census *census, const char *name)
{
    struct tube *tube = census_find(census, name);

    if (tube == NULL) {
        size_t size = strlen(name) + 1;

        tube = g_malloc0(sizeof *tube + size);
        memcpy(tube->name, name, size);
        g_hash_table_insert(census->tubes, tube->name, tube);
    }
    return tube;
}

/* A tube with a total is a queue in the store, and those are limited in number. */
void census_tidy(struct census *census, struct tube *tube)
{
    if (!tube_is_known(tube) && tube->puts + tube->deletes + tube->pauses == 0)
        g_hash_table_remove(census->tubes, tube->name);
}

bool tube_is_known(const struct tube *tube)
{
    return tube != NULL &&
           (tube->users + tube->watchers > 0 || strcmp(tube->name, DEFAULT_TUBE) == 0);
}
