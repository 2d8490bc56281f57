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

static int64_t shift_of(const struct scan *scan)
{
    return scan->is_bare_date && status_is_ending(scan->meaning.status) ? DAY_MS - SECOND_MS : 0;
}

void scan_set_meaning(struct scan *scan, struct meaning meaning)
{
    scan->at -= shift_of(scan);
    scan->meaning = meaning;
    scan->at += shift_of(scan);
}

static enum precision precision_of(const struct scan *scan)
{
    if (scan->is_bare_date)
        return BARE_DATE;
    return scan->is_stamped ? STAMPED : NOT_STAMPED;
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

struct list trail_parse(struct arena *arena, const char *stored)
{
    struct json_walk scans = json_walk(slice_of(stored));
    struct list trail = list_in(arena);

    while (json_next(&scans)) {
        struct json_walk parts = json_walk(scans.value);
        struct scan *scan = arena_zalloc(arena, sizeof *scan);

        scan->at = next_int(&parts);

        int64_t precision = next_int(&parts);

        scan->is_stamped = precision != NOT_STAMPED;
        scan->is_bare_date = precision == BARE_DATE;
        scan->received_at = next_int(&parts);
        scan->code = next_text(arena, &parts);
        scan->location = next_text(arena, &parts);
        scan->description = next_text(arena, &parts);
        scan->coded_by = next_text(arena, &parts);
        list_append(&trail, scan);
    }
    return trail;
}

const char *trail_write(const struct list *trail)
{
    struct buf out = buf_in(trail->arena);

    json_begin_array(&out, NULL);
    LIST_EACH (struct scan, scan, trail) {
        json_begin_array(&out, NULL);
        json_put_int(&out, NULL, scan->at - shift_of(scan));
        json_put_int(&out, NULL, precision_of(scan));
        json_put_int(&out, NULL, scan->received_at);
        json_put_text(&out, NULL, scan->code);
        json_put_text(&out, NULL, scan->location);
        json_put_text(&out, NULL, scan->description);
        if (scan->coded_by != NULL)
            json_put_text(&out, NULL, scan->coded_by);
        json_end_array(&out);
    }
    json_end_array(&out);
    return buf_text(&out);
}

/* Later than each earlier scan without a time, so that those keep their order of arrival. */
static int64_t time_of_arrival(const struct list *trail, const struct scan *scan)
{
    int64_t at = scan->received_at;

    LIST_EACH (struct scan, other, trail) {
        if (!other->is_stamped)
            at = max_i64(at, other->at + 1);
    }
    return at;
}

static int64_t latest_time_before(const struct list *trail, int64_t at)
{
    int64_t latest = 0;

    LIST_EACH (struct scan, other, trail) {
        if (other->at <= at)
            latest = max_i64(latest, other->at);
    }
    return latest;
}

static bool says_the_same(const struct scan *known, const struct scan *scan)
{
    if (strcmp(known->description, scan->description) != 0 ||
        !slice_equal(slice_of(known->coded_by), slice_of(scan->coded_by)))
        return false;

    bool is_same_code = strcasecmp(known->code, scan->code) == 0;

    if (!scan->is_from_history || *scan->description == '\0')
        return is_same_code && strcmp(known->location, scan->location) == 0;

    /* A history may leave a code out, spell it more coarsely, or fill in the place later. A code
     * with another meaning is a correction, and joins the trail. */
    return is_same_code || *known->code == '\0' || *scan->code == '\0' ||
           (scan->meaning.status != STATUS_NONE && scan->meaning.status == known->meaning.status);
}

/* The place of the scan that this one repeats, or the trail's count. */
static size_t find_repeated(const struct list *trail, const struct scan *scan)
{
    int64_t at = scan->is_stamped ? scan->at : latest_time_before(trail, scan->at);
    bool at_any_time = scan->is_from_history && !scan->is_stamped;

    for (size_t i = 0; i < trail->count; i++) {
        const struct scan *known = trail->items[i];

        if ((known->at == at || at_any_time) && says_the_same(known, scan))
            return i;
    }
    return trail->count;
}

bool trail_add(struct list *trail, struct scan *scan)
{
    if (!scan->is_stamped)
        scan->at = time_of_arrival(trail, scan);

    size_t place = find_repeated(trail, scan);

    if (place == trail->count) {
        list_append(trail, scan);
        return true;
    }

    const struct scan *known = list_at(trail, place);

    if (*known->code != '\0' || *scan->code == '\0')
        return false;
    trail->items[place] = scan;
    return true;
}

bool trail_is_within_limits(const struct list *trail)
{
    size_t size = 0;

    LIST_EACH (struct scan, scan, trail)
        size += strlen(scan->code) + strlen(scan->location) + strlen(scan->description);
    return trail->count <= TRAIL_MAX_SCANS && size <= TRAIL_MAX_SIZE;
}

int64_t trail_last_seen(const struct list *trail)
{
    int64_t last = 0;

    LIST_EACH (struct scan, scan, trail)
        last = max_i64(last, min_i64(scan->at, scan->received_at));
    return last;
}
