#include "core/backup/rebuild.h"

#include "base/clock.h"
#include "core/backup/catalog.h"
#include "core/backup/segment.h"

static enum rc refuse_no_point(const struct target *target, const struct list *generations,
                               int64_t date_ms, struct err *err)
{
    const struct generation_name *oldest = list_first(*generations);

    if (oldest == NULL)
        return err_set(err, RC_NOT_FOUND, "there is no backup in %s", target->place);
    if (date_ms == UNLIMITED)
        return err_set(err, RC_NOT_FOUND, "the backup in %s has no whole copy yet", target->place);
    return err_set(err, RC_NOT_FOUND, "the backup has nothing from that time; it starts at %s",
                   time_text(generations->arena, oldest->started_at));
}

static enum rc apply(struct target *target, const struct restore_plan *plan,
                     const struct segment_name *name, int fd, struct err *err)
{
    struct arena *arena = arena_new();
    const char *path = catalog_path(arena, plan->generation, name);
    struct slice segment;
    enum rc rc = target_get(target, arena, path, &segment, err);

    if (rc == RC_OK)
        rc = segment_apply(segment, fd, err);
    if (rc != RC_OK)
        err_wrap(err, "%s", path);
    arena_free(arena);
    return rc;
}

/* An earlier state is never taken in silence. The error says how to ask for it. */
static enum rc apply_all(struct target *target, const struct restore_plan *plan, int fd,
                         struct err *err)
{
    struct arena *arena = plan->segments.arena;
    int64_t good_until_ms = plan->generation->started_at - 1;
    int64_t last_number = 0;

    err_clear(err);
    LIST_EACH (struct segment_name, name, &plan->segments) {
        if (name->number > last_number + 1) {
            err_set(err, RC_INVALID, "the file number %" PRId64 " is missing from %s",
                    last_number + 1, catalog_folder(arena, plan->generation));
        }
        if (err->rc != RC_OK || apply(target, plan, name, fd, err) != RC_OK)
            break;
        last_number = name->number;
        if (name->is_point)
            good_until_ms = name->date_ms;
    }
    if (err->rc != RC_INVALID)
        return err->rc;
    return err_set(err, RC_INVALID, "%s; to restore what comes before it, add --at %s",
                   arena_strdup(arena, err->detail), time_text(arena, good_until_ms));
}

enum rc backup_rebuild(struct target *target, int64_t *date_ms, int fd, struct err *err)
{
    struct list generations = list_in(arena_new());
    struct restore_plan plan = { 0 };
    enum rc rc = catalog_list_generations(target, &generations, err);

    if (rc == RC_OK)
        rc = catalog_drop_forks(target, &generations, err);
    if (rc == RC_OK)
        rc = catalog_find_point(target, &generations, *date_ms, &plan, err);
    if (rc == RC_OK && plan.generation == NULL) {
        rc = refuse_no_point(target, &generations, *date_ms, err);
    } else if (rc == RC_OK) {
        const struct segment_name *point = list_at(&plan.segments, plan.segments.count - 1);

        *date_ms = point->date_ms;
        rc = apply_all(target, &plan, fd, err);
    }
    arena_free(generations.arena);
    return rc;
}
