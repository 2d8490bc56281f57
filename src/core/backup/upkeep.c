#include "base/clock.h"
#include "base/text/text.h"
#include "core/backup/backup.h"

#define FILES_PER_LISTING 200
#define PRUNE_SLICE_MS 250

/* After a lost disk, the server may start again on an empty store. Its backup would then be the
 * newest, and in time the only one. */
static enum rc check_owner(struct backup *backup, const struct list *generations, struct err *err)
{
    if (generations->count == 0)
        return RC_OK;

    const struct generation_name *newest = list_at(generations, generations->count - 1);

    /* A new generation must sort last, even if the date has been set back. */
    backup->view_date_ms = max_i64(backup->view_date_ms, newest->started_at);
    if (text_is(newest->store_id, backup->store_id) ||
        backup->node->restore.lost_until > newest->started_at)
        return RC_OK;
    return err_set(err, RC_CONFLICT,
                   "it holds the backup of another store; restore that with \"bida restore\", "
                   "move it away, or choose another place");
}

/* A generation must have its first and its last segment, and none that this process knows nothing
 * of. The one after the last may come from a write whose outcome was unknown. */
static enum rc check_generation(struct backup *backup, struct generation *generation,
                                struct err *err)
{
    const int64_t numbers[] = { 1, generation->segment_count, generation->segment_count + 2 };

    for (size_t i = 0; i < COUNT_OF(numbers) && generation->segment_count > 0; i++) {
        bool has_it;

        if (catalog_has_segment(&backup->target, &generation->name, numbers[i], &has_it, err) !=
            RC_OK)
            return err->rc;
        if (has_it != (numbers[i] <= generation->segment_count)) {
            log_line(LOG_WARN, "the backup's files have changed, so the store is copied again");
            generation_end(generation);
        }
    }
    return RC_OK;
}

enum rc upkeep_check(struct backup *backup, struct err *err)
{
    struct list generations = list_in(arena_new());
    enum rc rc = catalog_list_generations(&backup->target, &generations, err);

    if (rc == RC_OK)
        rc = check_generation(backup, &backup->current, err);
    if (rc == RC_OK)
        rc = check_generation(backup, &backup->next, err);
    if (rc == RC_OK && !generation_exists(&backup->current))
        rc = check_owner(backup, &generations, err);
    arena_free(generations.arena);
    return rc;
}

static enum rc delete_some(struct target *target, struct arena *arena,
                           const struct generation_name *generation, struct err *err)
{
    const char *folder = catalog_folder(arena, generation);
    struct list names = list_in(arena);
    int64_t until_ms = clock_steady_ms() + PRUNE_SLICE_MS;

    if (target_list(target, folder, "", FILES_PER_LISTING, &names, err) != RC_OK)
        return err->rc;

    LIST_EACH (const char, name, &names) {
        if (target_remove(target, arena_printf(arena, "%s/%s", folder, name), err) != RC_OK)
            return err->rc;
        if (clock_steady_ms() >= until_ms)
            return RC_OK;
    }
    if (names.count == FILES_PER_LISTING)
        return RC_OK;
    return target_remove(target, arena_printf(arena, "%s/", folder), err);
}

/* The oldest generation is not needed once the next one covers all of `keep`. It stays, however
 * old it is, until a newer one has a point. */
static enum rc is_oldest_expired(struct backup *backup, const struct list *generations,
                                 bool *is_expired, struct err *err)
{
    *is_expired = false;
    if (generations->count < 2)
        return RC_OK;

    const struct generation_name *oldest = list_at(generations, 0);
    const struct generation_name *second = list_at(generations, 1);
    struct restore_plan plan = { .generation = &backup->current.name };

    if (second->started_at > clock_wall_ms() - backup->keep_ms)
        return RC_OK;
    if (!generation_exists(&backup->current) &&
        catalog_find_point(&backup->target, generations, UNLIMITED, &plan, err) != RC_OK)
        return err->rc;
    *is_expired = plan.generation != NULL && plan.generation->started_at > oldest->started_at;
    return RC_OK;
}

enum rc upkeep_prune(struct backup *backup, bool *has_more, struct err *err)
{
    struct list generations = list_in(arena_new());
    enum rc rc = catalog_list_generations(&backup->target, &generations, err);

    *has_more = false;
    if (rc == RC_OK)
        rc = is_oldest_expired(backup, &generations, has_more, err);
    if (rc == RC_OK && *has_more)
        rc = delete_some(&backup->target, generations.arena, list_first(generations), err);
    arena_free(generations.arena);
    return rc;
}
