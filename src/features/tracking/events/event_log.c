#include "features/tracking/events/event_log.h"

#include <strings.h>

#include "base/clock.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

/* A stored scan is [at, precision, received_at, code, location, description, coded_by]. */
enum precision {
    NOT_STAMPED,
    STAMPED,
    BARE_DATE, /* `at` is the day's start */
};

static int64_t shift_of(const struct parcel_event *parcel_event)
{
    return parcel_event->is_bare_date && status_is_ending(parcel_event->meaning.status)
               ? DAY_MS - SECOND_MS
               : 0;
}

void parcel_event_set_meaning(struct parcel_event *parcel_event, struct meaning meaning)
{
    parcel_event->at -= shift_of(parcel_event);
    parcel_event->meaning = meaning;
    parcel_event->at += shift_of(parcel_event);
}

static enum precision precision_of(const struct parcel_event *parcel_event)
{
    if (parcel_event->is_bare_date)
        return BARE_DATE;
    return parcel_event->is_stamped ? STAMPED : NOT_STAMPED;
}

static const char *next_text(struct arena *arena, struct json_walk *walk)
{
    return json_next(walk) ? json_find_text(arena, walk->value, "") : NULL;
}

static int64_t next_int(struct json_walk *walk)
{
    int64_t number;

    REQUIRE(json_next(walk) && text_to_int(walk->value, &number));
    return number;
}

struct list event_log_parse(struct arena *arena, const char *stored)
{
    struct json_walk events = json_walk(slice_of(stored));
    struct list trail = list_in(arena);

    while (json_next(&events)) {
        struct json_walk parts = json_walk(events.value);
        struct parcel_event *parcel_event = arena_zalloc(arena, sizeof *parcel_event);

        parcel_event->at = next_int(&parts);

        int64_t precision = next_int(&parts);

        parcel_event->is_stamped = precision != NOT_STAMPED;
        parcel_event->is_bare_date = precision == BARE_DATE;
        parcel_event->received_at = next_int(&parts);
        parcel_event->code = next_text(arena, &parts);
        parcel_event->location = next_text(arena, &parts);
        parcel_event->description = next_text(arena, &parts);
        parcel_event->coded_by = next_text(arena, &parts);
        list_append(&trail, parcel_event);
    }
    return trail;
}

const char *event_log_write(const struct list *trail)
{
    struct buf out = buf_in(trail->arena);

    json_begin_array(&out, NULL);
    LIST_EACH (struct parcel_event, parcel_event, trail) {
        json_begin_array(&out, NULL);
        json_put_int(&out, NULL, parcel_event->at - shift_of(parcel_event));
        json_put_int(&out, NULL, precision_of(parcel_event));
        json_put_int(&out, NULL, parcel_event->received_at);
        json_put_text(&out, NULL, parcel_event->code);
        json_put_text(&out, NULL, parcel_event->location);
        json_put_text(&out, NULL, parcel_event->description);
        if (parcel_event->coded_by != NULL)
            json_put_text(&out, NULL, parcel_event->coded_by);
        json_end_array(&out);
    }
    json_end_array(&out);
    return buf_text(&out);
}

/* Later than each earlier scan without a time, so that those keep their order of arrival. */
static int64_t time_of_arrival(const struct list *trail, const struct parcel_event *parcel_event)
{
    int64_t at = parcel_event->received_at;

    LIST_EACH (struct parcel_event, other, trail) {
        if (!other->is_stamped)
            at = max_i64(at, other->at + 1);
    }
    return at;
}

static int64_t latest_time_before(const struct list *trail, int64_t at)
{
    int64_t latest = 0;

    LIST_EACH (struct parcel_event, other, trail) {
        if (other->at <= at)
            latest = max_i64(latest, other->at);
    }
    return latest;
}

static bool says_the_same(const struct parcel_event *known, const struct parcel_event *parcel_event)
{
    if (strcmp(known->description, parcel_event->description) != 0 ||
        !slice_equal(slice_of(known->coded_by), slice_of(parcel_event->coded_by)))
        return false;

    bool is_same_code = strcasecmp(known->code, parcel_event->code) == 0;

    if (!parcel_event->is_from_history || *parcel_event->description == '\0')
        return is_same_code && strcmp(known->location, parcel_event->location) == 0;

    /* A history may leave a code out, spell it more coarsely, or fill in the place later. A code
     * with another meaning is a correction, and joins the trail. */
    return is_same_code || *known->code == '\0' || *parcel_event->code == '\0' ||
           (parcel_event->meaning.status != STATUS_NONE &&
            parcel_event->meaning.status == known->meaning.status);
}

/* The place of the scan that this one repeats, or the trail's count. */
static size_t find_repeated(const struct list *trail, const struct parcel_event *parcel_event)
{
    int64_t at =
        parcel_event->is_stamped ? parcel_event->at : latest_time_before(trail, parcel_event->at);
    bool at_any_time = parcel_event->is_from_history && !parcel_event->is_stamped;

    for (size_t i = 0; i < trail->count; i++) {
        const struct parcel_event *known = trail->items[i];

        if ((known->at == at || at_any_time) && says_the_same(known, parcel_event))
            return i;
    }
    return trail->count;
}

bool event_log_add(struct list *trail, struct parcel_event *parcel_event)
{
    if (!parcel_event->is_stamped)
        parcel_event->at = time_of_arrival(trail, parcel_event);

    size_t place = find_repeated(trail, parcel_event);

    if (place == trail->count) {
        list_append(trail, parcel_event);
        return true;
    }

    const struct parcel_event *known = list_at(trail, place);

    if (*known->code != '\0' || *parcel_event->code == '\0')
        return false;
    trail->items[place] = parcel_event;
    return true;
}

bool event_log_is_within_limits(const struct list *trail)
{
    size_t size = 0;

    LIST_EACH (struct parcel_event, parcel_event, trail)
        size += strlen(parcel_event->code) + strlen(parcel_event->location) +
                strlen(parcel_event->description);
    return trail->count <= EVENT_LOG_MAX_EVENTS && size <= EVENT_LOG_MAX_SIZE;
}

int64_t event_log_last_seen(const struct list *trail)
{
    int64_t last = 0;

    LIST_EACH (struct parcel_event, parcel_event, trail)
        last = max_i64(last, min_i64(parcel_event->at, parcel_event->received_at));
    return last;
}
