#include "features/tracking/events/events.h"

#include "base/clock.h"
#include "base/text/text.h"

/* As Unix seconds, 20260301 would be a day in 1970. */
#define EARLIEST_MS (INT64_C(1000000000) * SECOND_MS)

void event_batch_init(struct event_batch *batch, struct arena *arena, const char *tenant,
                      const char *carrier)
{
    *batch = (struct event_batch){
        .tenant = tenant,
        .carrier = carrier,
        .reports = list_in(arena),
        .reports_by_number = map_in(arena),
    };
}

struct parcel_report *event_batch_report(struct event_batch *batch, const char *number)
{
    struct arena *arena = batch->reports.arena;
    struct slice key = slice_of(text_lower(arena, number));
    struct parcel_report *report = map_get(&batch->reports_by_number, key);

    if (report == NULL) {
        report = arena_alloc(arena, sizeof *report);
        *report = (struct parcel_report){ .number = number, .events = list_in(arena) };
        map_put(&batch->reports_by_number, key, report);
        list_append(&batch->reports, report);
    }
    return report;
}

struct parcel_event *report_add_event(struct parcel_report *report)
{
    struct parcel_event *event = arena_alloc(report->events.arena, sizeof *event);

    *event = (struct parcel_event){ .code = "", .location = "", .description = "" };
    list_append(&report->events, event);
    return event;
}

static bool parse_local(struct arena *arena, const char *text, int64_t *at_ms)
{
    const char *dashed = text_replace(arena, text, "/", "-");

    return time_parse(arena_printf(arena, "%sZ", dashed), at_ms) ||
           time_parse(arena_printf(arena, "%sT00:00Z", dashed), at_ms);
}

const char *parcel_event_read_time(struct parcel_event *event, struct arena *arena,
                                   const char *text)
{
    int64_t at;
    bool is_local = !time_parse(text, &at);

    /* A year of two digits, as in 01/02/03, fails here too. */
    if (is_local && !parse_local(arena, text, &at))
        return "must be a time such as 2026-03-01T08:30:00+08:00, 2026-03-01 08:30:00 or Unix "
               "seconds";
    if (at < EARLIEST_MS)
        return "is before 2001; write a date with dashes, as in 2026-03-01 08:30:00";
    if (at > clock_wall_ms() + YEAR_MS)
        return "is more than a year ahead; Unix time must be in seconds";

    event->at = at;
    event->is_stamped = true;
    event->is_local = is_local;
    event->is_bare_date = is_local && strchr(text, ':') == NULL;
    return NULL;
}
