#include "base/clock.h"
#include "base/text/text.h"
#include "core/backup/backup.h"

#define FILES_PER_LISTING 200
#define PRUNE_SLICE_MS 250

/* A restored store looks for this long whether the one that it came from is still writing. */
#define FORK_WATCH_MS HOUR_MS

/* After a lost disk, the server may start again on an empty store. Its backup would then be the
 * newest, and in time the only one. */
static enum rc check_store(struct backup *backup, const struct list *generations, struct err *err)
{
    LIST_EACH (struct generation_name, generation, generations) {
        if (!text_is(generation->store_id, backup->store_id)) {
            return err_set(err, RC_CONFLICT,
                           "it holds the backup of another store; restore that with \"bida "
                           "restore\", move it away, or choose another place");
        }

        /* A new generation must sort last, even if the date has been set back. */
        backup->view_date_ms = max_i64(backup->view_date_ms, generation->started_at);
    }
    return RC_OK;
}

static enum rc check_not_a_fork(struct backup *backup, const struct list *generations,
                                struct err *err)
{
    int64_t timeline = backup->node->restore.lost_until;
    int64_t last_date_ms;

    if (catalog_last_date_before(&backup->target, generations, timeline, &last_date_ms, err) !=
        RC_OK)
        return err->rc;
    if (last_date_ms <= timeline)
        return RC_OK;
    return err_set(err, RC_CONFLICT,
                   "the server from which this one was restored has written there since; give this "
                   "one another place");
}

/* A machine that was given up for lost may come back. Its writes would make a fork of the store
 * that has taken its place. */
static enum rc check_not_replaced(struct backup *backup, const struct list *generations,
                                  struct err *err)
{
    LIST_EACH (struct generation_name, generation, generations) {
        if (generation->timeline > backup->node->restore.lost_until) {
            return err_set(err, RC_CONFLICT,
                           "a server that was restored from it has taken it over; stop one of the "
                           "two, and give this one another place");
        }
    }
    return RC_OK;
}

static enum rc check_writer(struct backup *backup, struct list *generations, bool is_returning,
                            struct err *err)
{
    bool is_newly_restored = clock_wall_ms() < backup->node->restore.lost_until + FORK_WATCH_MS;

    if (check_store(backup, generations, err) != RC_OK)
        return err->rc;
    if (!is_returning && !is_newly_restored)
        return RC_OK;
    if (catalog_drop_forks(&backup->target, generations, err) != RC_OK ||
        check_not_a_fork(backup, generations, err) != RC_OK)
        return err->rc;
    return is_returning ? check_not_replaced(backup, generations, err) : RC_OK;
}

/* The segment after the last may come from a write whose outcome was unknown. */
static bool is_block_whole(const struct generation *generation, int64_t number,
                           const struct bitmap *found)
{
    int64_t first = number - number % SEGMENTS_PER_BLOCK;
    int64_t last = min_i64(first + SEGMENTS_PER_BLOCK - 1, generation->segment_count);

    for (int64_t wanted = max_i64(1, first); wanted <= last; wanted++) {
        if (bitmap_next(found, (size_t)wanted) != (size_t)wanted)
            return false;
    }
    return bitmap_next(found, (size_t)generation->segment_count + 2) == BITMAP_END;
}

static enum rc check_block(struct backup *backup, struct generation *generation, int64_t number,
                           struct err *err)
{
    struct bitmap found = { 0 };

    if (generation->segment_count == 0)
        return RC_OK;

    enum rc rc = catalog_list_block(&backup->target, &generation->name, number, &found, err);

    if (rc == RC_OK && !is_block_whole(generation, number, &found)) {
        log_line(LOG_WARN, "the backup's files have changed, so the store is copied again");
        generation_end(generation);
    }
    bitmap_fini(&found);
    return rc;
}

/* Listing all would hold up the rounds, so each check takes the last block and one other. */
static enum rc check_generation(struct backup *backup, struct generation *generation,
                                struct err *err)
{
    int64_t other = generation->next_checked;
    bool has_other = other + SEGMENTS_PER_BLOCK <= generation->segment_count + 2;

    generation->next_checked = has_other ? other + SEGMENTS_PER_BLOCK : 0;
    if (has_other && check_block(backup, generation, other, err) != RC_OK)
        return err->rc;
    return check_block(backup, generation, generation->segment_count + 2, err);
}

enum rc upkeep_check(struct backup *backup, bool is_returning, struct err *err)
{
    struct list generations = list_in(arena_new());
    enum rc rc = catalog_list_generations(&backup->target, &generations, err);

    if (rc == RC_OK)
        rc = check_writer(backup, &generations, is_returning, err);
    if (rc == RC_OK)
        rc = check_generation(backup, &backup->current, err);
    if (rc == RC_OK)
        rc = check_generation(backup, &backup->next, err);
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
