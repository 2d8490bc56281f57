/* catalog.h - the names in a backup, and which of its files a restore needs. One thread at a time.
 *
 * A backup is a row of generations, each a folder that can be restored by itself. A generation is a
 * row of segments, each a file of pages. Its first segments copy every page while the store goes on
 * changing, and later ones have the pages that have changed. A segment after which no changed page
 * was left is a point: with the segments before it, it gives the store as it was at one commit.
 *
 *   20270301T020000.000Z-5f3a9c1e/00000001-20270301T020000.000Z.part
 *   20270301T020000.000Z-5f3a9c1e/00000002-20270301T020000.350Z.point
 *
 * After a write whose outcome was unknown, a number is used again, with a later time. */
#ifndef CORE_BACKUP_CATALOG_H
#define CORE_BACKUP_CATALOG_H

#include "core/backup/target.h"

#define STORE_ID_SIZE 8

struct generation_name {
    int64_t started_at; /* a date */
    char store_id[STORE_ID_SIZE + 1];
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

MUST_USE enum rc catalog_has_segment(struct target *target,
                                     const struct generation_name *generation, int64_t number,
                                     bool *has_it, struct err *err);

struct restore_plan {
    const struct generation_name *generation; /* NULL if there is no point */
    struct list segments;                     /* in order; the last is the point */
};

/* Finds the latest point that is not after `date_ms`. The plan is in the list's arena. */
MUST_USE enum rc catalog_find_point(struct target *target, const struct list *generations,
                                    int64_t date_ms, struct restore_plan *plan, struct err *err);

#endif
