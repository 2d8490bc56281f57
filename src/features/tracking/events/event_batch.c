#include "features/tracking/events/event_batch.h"

#include "base/clock.h"
#include "base/text/text.h"

/* As Unix seconds, 20260301 would be a day in 1970. */
#define EARLIEST_MS (INT64_C(1000000000) * SECOND_MS)

void event_batch_init(struct event_batch *event_batch, struct arena *arena, const char *tenant,
                      const char *carrier)
{
    *event_batch = (struct event_batch){
        .tenant = tenant,
        .carrier = carrier,
        .items = list_in(arena),
        .items_by_number = map_in(arena),
    };
}

struct item *event_batch_item(struct event_batch *event_batch, const char *number)
{
    struct arena *arena = event_batch->items.arena;
    struct slice key = slice_of(text_lower(arena, number));
    struct item *item = map_get(&event_batch->items_by_number, key);

    if (item == NULL) {
        item = arena_alloc(arena, sizeof *item);
        *item = (struct item){ .number = number, .events = list_in(arena) };
        map_put(&event_batch->items_by_number, key, item);
        list_append(&event_batch->items, item);
    }
    return item;
}

struct parcel_event *item_add_sighting(struct item *item)
{
    struct parcel_event *parcel_event = arena_alloc(item->events.arena, sizeof *parcel_event);

    *parcel_event = (struct parcel_event){ .code = "", .location = "", .description = "" };
    list_append(&item->events, parcel_event);
    return parcel_event;
}

static bool parse_local(struct arena *arena, const char *text, int64_t *at_ms)
{
    const char *dashed = text_replace(arena, text, "/", "-");

    return time_parse(arena_printf(arena, "%sZ", dashed), at_ms) ||
           time_parse(arena_printf(arena, "%sT00:00Z", dashed), at_ms);
}

const char *sighting_read_time(struct parcel_event *parcel_event, struct arena *arena,
                               const char *text)
{
    int64_t *at = &parcel_event->at;

    parcel_event->is_stamped = true;
    parcel_event->is_local = !time_parse(text, at);

    /* A year of two digits, as in 01/02/03, fails here too. */
    if (parcel_event->is_local && !parse_local(arena, text, at))
        return "must be a time such as 2026-03-01T08:30:00+08:00, 2026-03-01 08:30:00 or Unix "
               "seconds";
    parcel_event->is_bare_date = parcel_event->is_local && strchr(text, ':') == NULL;
    if (*at < EARLIEST_MS)
        return "is before 2001; write a date with dashes, as in 2026-03-01 08:30:00";
    if (*at > clock_wall_ms() + YEAR_MS)
        return "is more than a year ahead; Unix time must be in seconds";
    return NULL;
}
