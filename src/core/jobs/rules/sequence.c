#include "core/jobs/rules/sequence.h"

void sequence_append(struct sequence *sequence, const struct map *entries,
                     struct sequence_entry *entry)
{
    struct sequence_entry *last = map_get_id(entries, sequence->last_id);

    entry->previous_id = sequence->last_id;
    entry->next_id = 0;
    entry->is_removed = false;
    if (last != NULL)
        last->next_id = entry->id;
    else
        sequence->first_id = entry->id;
    sequence->last_id = entry->id;
}

void sequence_remove(struct sequence *sequence, const struct map *entries,
                     struct sequence_entry *entry)
{
    struct sequence_entry *previous = map_get_id(entries, entry->previous_id);
    struct sequence_entry *next = map_get_id(entries, entry->next_id);

    entry->is_removed = true;
    if (previous != NULL) {
        previous->next_id = entry->next_id;
    } else {
        sequence->first_id = entry->next_id;
        sequence->is_held = false;
    }
    if (next != NULL)
        next->previous_id = entry->previous_id;
    else
        sequence->last_id = entry->previous_id;
}

bool sequence_is_stuck(const struct sequence *sequence)
{
    return sequence->is_held && sequence->first_id != sequence->last_id;
}
