#include "features/tracking/events/derive_status.h"

#include <stdlib.h>

struct walk {
    struct position progress;
    const struct parcel_event *problem; /* NULL if there is none */
};

struct position position_at_start(void)
{
    return (struct position){ meaning_of_status(STATUS_PENDING), 1, NULL };
}

static int earliest_first(const void *a, const void *b)
{
    const struct parcel_event *left = *(void *const *)a;
    const struct parcel_event *right = *(void *const *)b;

    if (left->at != right->at)
        return left->at < right->at ? -1 : 1;
    if (left->meaning.rank != right->meaning.rank)
        return left->meaning.rank < right->meaning.rank ? -1 : 1;

    int order = strcmp(left->code, right->code);

    /* The rest only makes the order complete. One code can have two meanings, in two maps. */
    if (order == 0)
        order = (int)left->meaning.status - (int)right->meaning.status;
    if (order == 0)
        order = strcmp(left->location, right->location);
    return order != 0 ? order : strcmp(left->description, right->description);
}

void events_sort(struct list *trail)
{
    /* A trail is stored sorted, and most scans arrive in order. */
    for (size_t i = 1; i < trail->count; i++) {
        if (earliest_first(&trail->items[i - 1], &trail->items[i]) > 0) {
            qsort(trail->items, trail->count, sizeof *trail->items, earliest_first);
            return;
        }
    }
}

static bool opens_next_leg(const struct position *ended, const struct parcel_event *parcel_event)
{
    enum parcel_status status = parcel_event->meaning.status;

    return (status == STATUS_PICKED_UP || status == STATUS_RETURNING) && parcel_event->is_stamped &&
           ended->cause != NULL && parcel_event->at > ended->cause->at;
}

static bool advances(const struct meaning *progress, const struct meaning *status_change)
{
    if (status_is_ending(status_change->status) || status_change->rank > progress->rank)
        return true;
    if (status_change->rank < progress->rank)
        return false;

    /* More of the same leaves the name as it is, unless customers could not see that one. */
    return status_change->status != progress->status ||
           (status_change->is_visible && !progress->is_visible);
}

static void step_after_ending(struct position *ended, const struct parcel_event *parcel_event)
{
    if (opens_next_leg(ended, parcel_event))
        *ended = (struct position){ parcel_event->meaning, ended->leg + 1, parcel_event };
    else if (parcel_event->meaning.status == ended->meaning.status &&
             parcel_event->meaning.is_visible && !ended->meaning.is_visible)
        ended->meaning = parcel_event->meaning;
}

static void move(struct walk *walk, const struct parcel_event *parcel_event)
{
    struct position *progress = &walk->progress;

    if (advances(&progress->meaning, &parcel_event->meaning)) {
        *progress = (struct position){ parcel_event->meaning, progress->leg, parcel_event };
    } else if (progress->cause != NULL) {
        progress->cause = parcel_event;

        /* Back at the depot after a failed attempt, it is not out for delivery again yet. */
        if (walk->problem != NULL && parcel_event->meaning.rank < progress->meaning.rank)
            progress->meaning.is_visible = false;
    }
    walk->problem = NULL;
}

static void step(struct walk *walk, const struct parcel_event *parcel_event)
{
    enum status_sort sort = status_traits[parcel_event->meaning.status].sort;

    if (sort == SORT_NOTHING)
        return;

    if (status_is_ending(walk->progress.meaning.status))
        step_after_ending(&walk->progress, parcel_event);
    else if (sort == SORT_PROBLEM)
        walk->problem = parcel_event;
    else
        move(walk, parcel_event);
}

struct position fold(struct list *trail)
{
    struct walk walk = { position_at_start(), NULL };

    events_sort(trail);
    LIST_EACH (struct parcel_event, parcel_event, trail)
        step(&walk, parcel_event);

    if (walk.problem != NULL)
        return (struct position){ walk.problem->meaning, walk.progress.leg, walk.problem };
    return walk.progress;
}

bool position_has_changed(const struct position *before, const struct position *after)
{
    return after->meaning.status != before->meaning.status || after->leg != before->leg ||
           after->meaning.rank > before->meaning.rank ||
           (after->meaning.is_visible && !before->meaning.is_visible);
}
