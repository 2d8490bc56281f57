/* sequence.h - jobs that must run one at a time, as a doubly linked list. Only the first may run.
 * These rules change only the structs. Any thread may call them.
 *
 * A list is used because each change then touches a few rows that are found by id, however long the
 * sequence is and however many there are. */
#ifndef CORE_JOBS_RULES_SEQUENCE_H
#define CORE_JOBS_RULES_SEQUENCE_H

#include "base/map.h"

/* The ids in these two structs are those of entries, and 0 for none. */
struct sequence {
    const char *name;
    int64_t first_id;
    int64_t last_id;
    bool is_held; /* its first job is a dead letter */
};

struct sequence_entry {
    int64_t id;
    int64_t previous_id;
    int64_t next_id;

    /* These are not stored. */
    bool is_stored;
    bool is_removed;
};

/* `entries` maps ids to entries. It must have the sequence's last one. */
void sequence_append(struct sequence *sequence, const struct map *entries,
                     struct sequence_entry *entry);

/* `entries` must have the entry's neighbours. */
void sequence_remove(struct sequence *sequence, const struct map *entries,
                     struct sequence_entry *entry);

/* Whether jobs are waiting behind a dead letter. */
bool sequence_is_stuck(const struct sequence *sequence);

#endif
