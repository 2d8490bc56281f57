/* catalog.h - the names in a backup, and which of its files a restore needs. One thread at a time.
 *
 * A backup is a row of generations, each a folder that can be restored by itself. A generation is a
 * row of segments, each a file of pages. Its first segments copy every page while the store goes on
 * changing, and later ones have the pages that have changed. A segment after which no changed page
 * was left is a point: with the segments before it, it gives the store as it was at one commit.
 *
 *   20270301T020000.000Z-5f3a9c1e-0/00000001-20270301T020000.000Z.part
 *   20270301T020000.000Z-5f3a9c1e-0/00000002-20270301T020000.350Z.point
 *
 * After a write whose outcome was unknown, a number is used again, with a later time.
 *
 * A restored store keeps its id, and starts a new timeline. If an older timeline has gone on after
 * that, the new one is a fork, such as the trial of a restore, and no restore uses it. */
#ifndef CORE_BACKUP_CATALOG_H
#define CORE_BACKUP_CATALOG_H

#include "base/bitmap.h"
#include "core/backup/target.h"

#define STORE_ID_SIZE 8

struct generation_name {
    int64_t started_at; /* a date */
    char store_id[STORE_ID_SIZE + 1];
    int64_t timeline; /* the date of the store's first start after its latest restore, or 0 */
};

struct segment_name {
    int64_t number; /* from 1 */
    int64_t date_ms;
    bool is_point;
};

const char *catalog_folder(struct arena *arena, const struct generation_name *generation);
const char *catalog_path(struct arena *arena, const struct generation_name *generation,
                         const struct segment_name *segment);

/* These two return false for a name that is not a backup's. */
MUST_USE bool catalog_parse_generation(const char *text, struct generation_name *generation);
MUST_USE bool catalog_parse_segment(const char *text, struct segment_name *segment);

/* Appends a struct generation_name for each, the oldest first. */
MUST_USE enum rc catalog_list_generations(struct target *target, struct list *generations,
                                          struct err *err);

/* Removes the generations of forks from the list, which must be in order. */
MUST_USE enum rc catalog_drop_forks(struct target *target, struct list *generations,
                                    struct err *err);

/* Gives the date of the latest segment of any timeline before `timeline`, or 0. */
MUST_USE enum rc catalog_last_date_before(struct target *target, const struct list *generations,
                                          int64_t timeline, int64_t *date_ms, struct err *err);

/* One request lists the segments whose numbers differ only in their last three digits. */
#define SEGMENTS_PER_BLOCK 1000

/* Adds the numbers of the segments in the block that has `number`. */
MUST_USE enum rc catalog_list_block(struct target *target, const struct generation_name *generation,
                                    int64_t number, struct bitmap *numbers, struct err *err);

struct restore_plan {
    const struct generation_name *generation; /* NULL if there is no point */
    struct list segments;                     /* in order; the last is the point */
};

/* Finds the latest point that is not after `date_ms`. The plan is in the list's arena. */
MUST_USE enum rc catalog_find_point(struct target *target, const struct list *generations,
                                    int64_t date_ms, struct restore_plan *plan, struct err *err);

#endif
