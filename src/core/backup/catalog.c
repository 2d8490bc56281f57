#include "core/backup/catalog.h"

#include <glib.h>

#include "base/clock.h"
#include "base/text/text.h"

#define STAMP_SIZE (sizeof "20270301T020000.000Z" - 1)
#define NUMBER_SIZE 8
#define BLOCK_NUMBER_SIZE 5
#define POINT_SUFFIX ".point"
#define PART_SUFFIX ".part"

static const char *stamp_of(struct arena *arena, int64_t date_ms)
{
    return text_replace(arena, text_replace(arena, time_text(arena, date_ms), "-", ""), ":", "");
}

/* The text may go on after the stamp. */
static bool parse_stamp(const char *text, int64_t *date_ms)
{
    char stamp[STAMP_SIZE + 1];

    if (g_strlcpy(stamp, text, sizeof stamp) < STAMP_SIZE)
        return false;

    GDateTime *date = g_date_time_new_from_iso8601(stamp, NULL);

    if (date == NULL)
        return false;

    /* GLib reads the fraction as a double, which may fall just short. */
    *date_ms = g_date_time_to_unix(date) * SECOND_MS +
               (g_date_time_get_microsecond(date) + US_PER_MS / 2) / US_PER_MS;
    g_date_time_unref(date);
    return true;
}

const char *catalog_folder(struct arena *arena, const struct generation_name *generation)
{
    return arena_printf(arena, "%s-%s-%" PRId64, stamp_of(arena, generation->started_at),
                        generation->store_id, generation->timeline);
}

const char *catalog_path(struct arena *arena, const struct generation_name *generation,
                         const struct segment_name *segment)
{
    return arena_printf(arena, "%s/%0*" PRId64 "-%s%s", catalog_folder(arena, generation),
                        NUMBER_SIZE, segment->number, stamp_of(arena, segment->date_ms),
                        segment->is_point ? POINT_SUFFIX : PART_SUFFIX);
}

bool catalog_parse_generation(const char *text, struct generation_name *generation)
{
    const size_t timeline_at = STAMP_SIZE + 1 + STORE_ID_SIZE + 1;

    if (strlen(text) <= timeline_at || text[STAMP_SIZE] != '-' || text[timeline_at - 1] != '-')
        return false;
    g_strlcpy(generation->store_id, text + STAMP_SIZE + 1, sizeof generation->store_id);
    return text_is_name(generation->store_id, STORE_ID_SIZE, "") &&
           parse_stamp(text, &generation->started_at) &&
           text_to_int(slice_of(text + timeline_at), &generation->timeline);
}

bool catalog_parse_segment(const char *text, struct segment_name *segment)
{
    if (strlen(text) <= NUMBER_SIZE + 1 + STAMP_SIZE || text[NUMBER_SIZE] != '-')
        return false;

    const char *stamp = text + NUMBER_SIZE + 1;

    segment->is_point = text_is(stamp + STAMP_SIZE, POINT_SUFFIX);
    return (segment->is_point || text_is(stamp + STAMP_SIZE, PART_SUFFIX)) &&
           text_to_int((struct slice){ text, NUMBER_SIZE }, &segment->number) &&
           parse_stamp(stamp, &segment->date_ms);
}

enum rc catalog_list_generations(struct target *target, struct list *generations, struct err *err)
{
    struct list names = list_in(generations->arena);

    if (target_list(target, "", "", SIZE_MAX, &names, err) != RC_OK)
        return err->rc;

    LIST_EACH (const char, name, &names) {
        struct generation_name *generation = arena_alloc(names.arena, sizeof *generation);

        if (catalog_parse_generation(name, generation))
            list_append(generations, generation);
    }
    return RC_OK;
}

static enum rc list_segments(struct target *target, const struct generation_name *generation,
                             const char *start, struct list *segments, struct err *err)
{
    struct list names = list_in(segments->arena);
    const char *folder = catalog_folder(names.arena, generation);

    if (target_list(target, folder, start, SIZE_MAX, &names, err) != RC_OK)
        return err->rc;

    LIST_EACH (const char, name, &names) {
        struct segment_name *segment = arena_alloc(names.arena, sizeof *segment);

        if (catalog_parse_segment(name, segment))
            list_append(segments, segment);
    }
    return RC_OK;
}

enum rc catalog_list_block(struct target *target, const struct generation_name *generation,
                           int64_t number, struct bitmap *numbers, struct err *err)
{
    struct list found = list_in(arena_new());
    const char *start =
        arena_printf(found.arena, "%0*" PRId64, BLOCK_NUMBER_SIZE, number / SEGMENTS_PER_BLOCK);
    enum rc rc = list_segments(target, generation, start, &found, err);

    LIST_EACH (struct segment_name, segment, &found)
        bitmap_add(numbers, (size_t)segment->number);
    arena_free(found.arena);
    return rc;
}

/* A generation goes on until the next one has a point, so the last two may both have the latest. */
enum rc catalog_last_date_before(struct target *target, const struct list *generations,
                                 int64_t timeline, int64_t *date_ms, struct err *err)
{
    int left = 2;

    *date_ms = 0;
    for (size_t i = generations->count; i > 0 && left > 0; i--) {
        const struct generation_name *generation = list_at(generations, i - 1);
        struct list segments = list_in(generations->arena);

        if (generation->timeline >= timeline)
            continue;
        if (list_segments(target, generation, "", &segments, err) != RC_OK)
            return err->rc;
        LIST_EACH (struct segment_name, segment, &segments)
            *date_ms = max_i64(*date_ms, segment->date_ms);
        left--;
    }
    return RC_OK;
}

/* Returns the lowest timeline above `timeline`, or UNLIMITED. */
static int64_t next_timeline(const struct list *generations, int64_t timeline)
{
    int64_t next = UNLIMITED;

    LIST_EACH (struct generation_name, generation, generations) {
        if (generation->timeline > timeline)
            next = min_i64(next, generation->timeline);
    }
    return next;
}

enum rc catalog_drop_forks(struct target *target, struct list *generations, struct err *err)
{
    for (int64_t timeline = 0; (timeline = next_timeline(generations, timeline)) != UNLIMITED;) {
        struct list kept = list_in(generations->arena);
        int64_t last_date_ms;

        if (catalog_last_date_before(target, generations, timeline, &last_date_ms, err) != RC_OK)
            return err->rc;
        LIST_EACH (struct generation_name, generation, generations) {
            if (generation->timeline != timeline || last_date_ms <= timeline)
                list_append(&kept, generation);
        }
        *generations = kept;
    }
    return RC_OK;
}

/* Drops the segments after the last point that is not after the date. */
static void cut_after_point(struct list *segments, int64_t date_ms)
{
    while (segments->count > 0) {
        const struct segment_name *last = list_at(segments, segments->count - 1);

        if (last->is_point && last->date_ms <= date_ms)
            return;
        list_pop(segments);
    }
}

enum rc catalog_find_point(struct target *target, const struct list *generations, int64_t date_ms,
                           struct restore_plan *plan, struct err *err)
{
    *plan = (struct restore_plan){ .segments = list_in(generations->arena) };

    for (size_t i = generations->count; i > 0 && plan->generation == NULL; i--) {
        const struct generation_name *generation = list_at(generations, i - 1);

        if (generation->started_at > date_ms)
            continue;
        if (list_segments(target, generation, "", &plan->segments, err) != RC_OK)
            return err->rc;
        cut_after_point(&plan->segments, date_ms);
        if (plan->segments.count > 0)
            plan->generation = generation;
    }
    return RC_OK;
}
