#include "features/tracking/events/events.h"

#include <strings.h>

#include "base/clock.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

/* A stored event is [at, precision, received_at, code, location, description, coded_by]. */
enum precision {
    NOT_STAMPED,
    STAMPED,
    BARE_DATE, /* `at` is the day's start */
};

static int64_t end_of_day_shift(const struct parcel_event *event)
{
    return event->is_bare_date && status_is_ending(event->meaning.status) ? DAY_MS - SECOND_MS : 0;
}

void parcel_event_set_meaning(struct parcel_event *event, struct meaning meaning)
{
    event->at -= end_of_day_shift(event);
    event->meaning = meaning;
    event->at += end_of_day_shift(event);
}

static enum precision precision_of(const struct parcel_event *event)
{
    if (event->is_bare_date)
        return BARE_DATE;
    return event->is_stamped ? STAMPED : NOT_STAMPED;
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
    struct json_walk walk = json_walk(slice_of(stored));
    struct list events = list_in(arena);

    while (json_next(&walk)) {
        struct json_walk parts = json_walk(walk.value);
        struct parcel_event *event = arena_zalloc(arena, sizeof *event);

        event->at = next_int(&parts);

        int64_t precision = next_int(&parts);

        event->is_stamped = precision != NOT_STAMPED;
        event->is_bare_date = precision == BARE_DATE;
        event->received_at = next_int(&parts);
        event->code = next_text(arena, &parts);
        event->location = next_text(arena, &parts);
        event->description = next_text(arena, &parts);
        event->coded_by = next_text(arena, &parts);
        list_append(&events, event);
    }
    return events;
}

const char *event_log_write(const struct list *events)
{
    struct buf out = buf_in(events->arena);

    json_begin_array(&out, NULL);
    LIST_EACH (struct parcel_event, event, events) {
        json_begin_array(&out, NULL);
        json_put_int(&out, NULL, event->at - end_of_day_shift(event));
        json_put_int(&out, NULL, precision_of(event));
        json_put_int(&out, NULL, event->received_at);
        json_put_text(&out, NULL, event->code);
        json_put_text(&out, NULL, event->location);
        json_put_text(&out, NULL, event->description);
        if (event->coded_by != NULL)
            json_put_text(&out, NULL, event->coded_by);
        json_end_array(&out);
    }
    json_end_array(&out);
    return buf_text(&out);
}

/* The time is later than that of each earlier unstamped event, so that those keep their order. */
static int64_t time_of_arrival(const struct list *events, const struct parcel_event *event)
{
    int64_t at = event->received_at;

    LIST_EACH (struct parcel_event, other, events) {
        if (!other->is_stamped)
            at = max_i64(at, other->at + 1);
    }
    return at;
}

static int64_t latest_time_before(const struct list *events, int64_t at)
{
    int64_t latest = 0;

    LIST_EACH (struct parcel_event, other, events) {
        if (other->at <= at)
            latest = max_i64(latest, other->at);
    }
    return latest;
}

static bool has_same_content(const struct parcel_event *known, const struct parcel_event *event)
{
    if (strcmp(known->description, event->description) != 0 ||
        !slice_equal(slice_of(known->coded_by), slice_of(event->coded_by)))
        return false;

    bool is_same_code = strcasecmp(known->code, event->code) == 0;

    if (!event->is_from_history || *event->description == '\0')
        return is_same_code && strcmp(known->location, event->location) == 0;

    /* A history may leave a code out, spell it more coarsely, or fill in the place later. A code
     * with another meaning is a correction, and is added to the log. */
    return is_same_code || *known->code == '\0' || *event->code == '\0' ||
           (event->meaning.status != STATUS_NONE && event->meaning.status == known->meaning.status);
}

/* Returns the index of the event that this one repeats, or the count of events. */
static size_t find_repeated(const struct list *events, const struct parcel_event *event)
{
    int64_t at = event->is_stamped ? event->at : latest_time_before(events, event->at);
    bool at_any_time = event->is_from_history && !event->is_stamped;

    for (size_t i = 0; i < events->count; i++) {
        const struct parcel_event *known = events->items[i];

        if ((known->at == at || at_any_time) && has_same_content(known, event))
            return i;
    }
    return events->count;
}

bool event_log_add(struct list *events, struct parcel_event *event)
{
    if (!event->is_stamped)
        event->at = time_of_arrival(events, event);

    size_t place = find_repeated(events, event);

    if (place == events->count) {
        list_append(events, event);
        return true;
    }

    const struct parcel_event *known = list_at(events, place);

    if (*known->code != '\0' || *event->code == '\0')
        return false;
    events->items[place] = event;
    return true;
}

bool event_log_is_within_limits(const struct list *events)
{
    size_t size = 0;

    LIST_EACH (struct parcel_event, event, events)
        size += strlen(event->code) + strlen(event->location) + strlen(event->description);
    return events->count <= EVENT_LOG_MAX_EVENTS && size <= EVENT_LOG_MAX_SIZE;
}

int64_t event_log_last_seen(const struct list *events)
{
    int64_t last = 0;

    LIST_EACH (struct parcel_event, event, events)
        last = max_i64(last, min_i64(event->at, event->received_at));
    return last;
}
