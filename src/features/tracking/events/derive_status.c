#include "features/tracking/events/events.h"

#include <stdlib.h>

struct derivation {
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

    /* The rest only breaks ties. One code can have two meanings, in two maps. */
    if (order == 0)
        order = (int)left->meaning.status - (int)right->meaning.status;
    if (order == 0)
        order = strcmp(left->location, right->location);
    return order != 0 ? order : strcmp(left->description, right->description);
}

void events_sort(struct list *events)
{
    /* The log is stored sorted, and most events arrive in order. */
    for (size_t i = 1; i < events->count; i++) {
        if (earliest_first(&events->items[i - 1], &events->items[i]) > 0) {
            qsort(events->items, events->count, sizeof *events->items, earliest_first);
            return;
        }
    }
}

static bool opens_next_leg(const struct position *ended, const struct parcel_event *event)
{
    enum parcel_status status = event->meaning.status;

    return (status == STATUS_PICKED_UP || status == STATUS_RETURNING) && event->is_stamped &&
           ended->cause != NULL && event->at > ended->cause->at;
}

static bool advances(const struct meaning *progress, const struct meaning *next)
{
    if (status_is_ending(next->status) || next->rank > progress->rank)
        return true;
    if (next->rank < progress->rank)
        return false;

    /* A second event of the same status keeps the name, unless that name was hidden. */
    return next->status != progress->status || (next->is_visible && !progress->is_visible);
}

static void step_after_ending(struct position *ended, const struct parcel_event *event)
{
    if (opens_next_leg(ended, event))
        *ended = (struct position){ event->meaning, ended->leg + 1, event };
    else if (event->meaning.status == ended->meaning.status && event->meaning.is_visible &&
             !ended->meaning.is_visible)
        ended->meaning = event->meaning;
}

static void move(struct derivation *state, const struct parcel_event *event)
{
    struct position *progress = &state->progress;

    if (advances(&progress->meaning, &event->meaning)) {
        *progress = (struct position){ event->meaning, progress->leg, event };
    } else if (progress->cause != NULL) {
        progress->cause = event;

        /* A parcel that returns to the depot after a failed attempt is not yet out for delivery. */
        if (state->problem != NULL && event->meaning.rank < progress->meaning.rank)
            progress->meaning.is_visible = false;
    }
    state->problem = NULL;
}

static void step(struct derivation *state, const struct parcel_event *event)
{
    enum status_category category = status_traits[event->meaning.status].category;

    if (category == CATEGORY_NONE)
        return;

    if (status_is_ending(state->progress.meaning.status))
        step_after_ending(&state->progress, event);
    else if (category == CATEGORY_PROBLEM)
        state->problem = event;
    else
        move(state, event);
}

struct position derive_position(struct list *events)
{
    struct derivation state = { position_at_start(), NULL };

    events_sort(events);
    LIST_EACH (struct parcel_event, event, events)
        step(&state, event);

    if (state.problem != NULL)
        return (struct position){ state.problem->meaning, state.progress.leg, state.problem };
    return state.progress;
}

bool position_has_changed(const struct position *before, const struct position *after)
{
    return after->meaning.status != before->meaning.status || after->leg != before->leg ||
           after->meaning.rank > before->meaning.rank ||
           (after->meaning.is_visible && !before->meaning.is_visible);
}
