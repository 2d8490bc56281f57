#include "support.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/os/zone.h"
#include "features/tracking/carriers/carrier.h"
#include "features/tracking/events/events.h"

#define NO_TIME 0
#define ARRIVAL (1000 * DAY_MS)

/* A code is one letter. "h" is in transit at a higher rank, and "?" is not mapped. */
static struct meaning meaning_of(char code)
{
    static const char letters[] = "?0iptcokaxdrR";
    struct meaning higher = { STATUS_IN_TRANSIT, "hub", 30, true };

    return code == 'h' ? higher
                       : meaning_of_status((enum parcel_status)(strchr(letters, code) - letters));
}

static bool add(struct list *events, char code, int64_t at, const char *location)
{
    struct parcel_event *event = arena_alloc(scratch, sizeof *event);

    *event = (struct parcel_event){
        .at = at,
        .is_stamped = at != NO_TIME,
        .received_at = ARRIVAL,
        .code = arena_printf(scratch, "%d", code),
        .location = location,
        .description = "",
        .meaning = meaning_of(code),
    };
    return event_log_add(events, event);
}

static const char *describe(struct position position)
{
    return arena_printf(scratch, "%s/%" PRId64 "/%" PRId64, status_names[position.meaning.status],
                        position.meaning.rank, position.leg);
}

/* `step` is the time from each event to the next, or -1 for events without a time. */
static const char *after(const char *codes, int64_t step)
{
    struct list events = list_in(scratch);

    for (int64_t i = 0; codes[i] != '\0'; i++)
        add(&events, codes[i], step < 0 ? NO_TIME : DAY_MS + i * step, "");
    return describe(derive_position(&events));
}

TEST(progress_never_goes_back_and_a_problem_passes)
{
    static const char *const cases[][2] = {
        { "", "pending/0/1" },
        { "ptd", "delivered/100/1" },
        { "otp", "out_for_delivery/60/1" },
        { "tct", "in_transit/20/1" },
        { "thc", "in_transit/30/1" },
        { "tx", "exception/75/1" },
        { "txd", "delivered/100/1" },
        { "txt", "in_transit/20/1" },
        { "oat", "out_for_delivery/60/1" },
        { "tx0?", "exception/75/1" },
        { "t?", "in_transit/20/1" },
        { "orR", "returned/100/1" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(after(cases[i][0], HOUR_MS), cases[i][1]);
        assert_string_equal(after(cases[i][0], -1), cases[i][1]);
    }
}

TEST(only_a_pickup_or_a_return_stamped_later_opens_the_next_leg)
{
    assert_string_equal(after("dp", HOUR_MS), "picked_up/10/2");
    assert_string_equal(after("drRpd", HOUR_MS), "delivered/100/3");
    assert_string_equal(after("dtoxR", HOUR_MS), "delivered/100/1");
    assert_string_equal(after("dp", -1), "delivered/100/1");
    assert_string_equal(after("dp", 0), "delivered/100/1");
    assert_string_equal(after("xt", 0), "exception/75/1");
}

TEST(a_status_that_only_comes_back_is_hidden_until_it_recurs)
{
    struct list events = list_in(scratch);

    add(&events, 'o', 1, "");
    add(&events, 'a', 2, "");
    add(&events, 't', 3, "");

    struct position at_depot = derive_position(&events);

    add(&events, 'o', 4, "");

    struct position out_again = derive_position(&events);

    assert_false(at_depot.meaning.is_visible);
    assert_true(out_again.meaning.is_visible);
    assert_true(position_has_changed(&at_depot, &out_again));
}

TEST(a_parcel_event_without_a_time_repeats_only_the_latest)
{
    struct list events = list_in(scratch);

    assert_true(add(&events, 't', DAY_MS, "A"));
    assert_true(add(&events, 't', DAY_MS, "B"));
    assert_true(add(&events, 'x', NO_TIME, ""));
    assert_false(add(&events, 'x', NO_TIME, ""));
    assert_false(add(&events, 't', DAY_MS, "A"));
    assert_true(add(&events, 't', NO_TIME, "A"));
    assert_true(add(&events, 'x', NO_TIME, ""));
    assert_int_equal(events.count, 5);
}

struct timed {
    char code;
    int64_t at;
    const char *location;
};

/* The events pass through their stored form after each one, as in the server. */
static const char *arrive(const struct timed *given, size_t count, const char **stored)
{
    struct list events = list_in(scratch);
    struct position position = position_at_start();

    for (size_t i = 0; i < count; i++) {
        add(&events, given[i].code, given[i].at, given[i].location);
        position = derive_position(&events);
        *stored = event_log_write(&events);
        events = event_log_parse(scratch, *stored);
        LIST_EACH (struct parcel_event, event, &events)
            event->meaning = meaning_of((char)strtol(event->code, NULL, 10));
    }
    return describe(position);
}

TEST(the_order_of_arrival_plays_no_part)
{
    static const char codes[] = "?0iptthcokaxdrR";
    struct timed given[10];

    for (int round = 0; round < 300; round++) {
        size_t count = 1 + (size_t)random_below(COUNT_OF(given));
        const char *first_event_log = NULL;
        const char *stored = NULL;

        /* Few times and places, so that ties and repeats are common. */
        for (size_t i = 0; i < count; i++) {
            given[i].code = codes[random_below((int64_t)strlen(codes))];
            given[i].at = (1 + random_below(5)) * HOUR_MS;
            given[i].location = random_below(2) == 0 ? "深圳 \"南\"" : "";
        }

        const char *first = arrive(given, count, &first_event_log);

        for (int shuffle = 0; shuffle < 8; shuffle++) {
            for (size_t i = count - 1; i > 0; i--) {
                size_t other = (size_t)random_below((int64_t)i + 1);
                struct timed kept = given[i];

                given[i] = given[other];
                given[other] = kept;
            }
            assert_string_equal(arrive(given, count, &stored), first);
            assert_string_equal(stored, first_event_log);
        }
    }
}

TEST(no_shipped_map_lists_a_code_twice)
{
    struct list carriers = preset_carriers(scratch);

    assert_int_equal(carriers.count, 10);
    LIST_EACH (struct carrier, carrier, &carriers) {
        struct list codes = preset_codes(scratch, carrier->id);

        assert_true(codes.count >= 10);
        LIST_EACH (struct code, code, &codes)
            assert_int_equal(preset_status(carrier->id, code->code), code->meaning.status);
    }
    assert_int_equal(preset_status("dhl", "it"), STATUS_IN_TRANSIT);
    assert_int_equal(preset_status("dhl", "DL"), STATUS_DELIVERED);
    assert_int_equal(preset_status("sf", "101"), STATUS_NONE);
}

TEST(a_local_time_follows_its_zones_summer_time)
{
    static const char *const cases[][3] = {
        { "Asia/Shanghai", "2026-03-01T08:00:00.5Z", "2026-03-01T00:00:00.5Z" },
        { "Europe/Berlin", "2026-01-01T12:00:00Z", "2026-01-01T11:00:00Z" },
        { "Europe/Berlin", "2026-07-01T12:00:00Z", "2026-07-01T10:00:00Z" },
        { "Europe/Berlin", "2026-10-25T02:30:00Z", "2026-10-25T00:30:00Z" },
    };
    int64_t local;
    int64_t utc;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(time_parse(cases[i][1], &local));
        assert_true(time_parse(cases[i][2], &utc));
        assert_int_equal(zone_to_utc(cases[i][0], local), utc);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(progress_never_goes_back_and_a_problem_passes),
        RUN(only_a_pickup_or_a_return_stamped_later_opens_the_next_leg),
        RUN(a_status_that_only_comes_back_is_hidden_until_it_recurs),
        RUN(a_parcel_event_without_a_time_repeats_only_the_latest),
        RUN(the_order_of_arrival_plays_no_part),
        RUN(no_shipped_map_lists_a_code_twice),
        RUN(a_local_time_follows_its_zones_summer_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
