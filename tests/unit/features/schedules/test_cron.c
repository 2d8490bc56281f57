#include "base/clock.h"
#include "features/schedules/cron.h"
#include "features/schedules/schedule.h"
#include "support.h"

static int64_t date(const char *text)
{
    int64_t at_ms = 0;

    assert_true(time_parse(text, &at_ms));
    return at_ms;
}

static struct cron parsed(const char *text)
{
    struct cron cron;

    assert_null(cron_parse(scratch, text, &cron));
    return cron;
}

static void expect_next(const char *text, const char *zone, const char *after, const char *next)
{
    struct cron cron = parsed(text);

    assert_int_equal(cron_next(&cron, zone, date(after)), date(next));
}

TEST(a_fixed_time_runs_once_on_both_changes_of_the_clocks)
{
    const char *zone = "Europe/Berlin";

    expect_next("30 2 * * *", zone, "2027-03-27T03:00:00+01:00", "2027-03-28T03:00:00+02:00");
    expect_next("0,30 2,3 * * *", zone, "2027-03-28T03:00:00+02:00", "2027-03-28T03:30:00+02:00");
    expect_next("30 2 * * *", zone, "2027-10-30T03:00:00+02:00", "2027-10-31T02:30:00+02:00");
    expect_next("30 2 * * *", zone, "2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00");
    expect_next("30 2 * * *", zone, "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00");
}

TEST(all_year_a_daily_run_comes_once_a_day_and_a_frequent_one_evenly)
{
    static const char *const zones[] = { "Europe/Berlin", "Europe/Dublin", "America/Santiago",
                                         "Australia/Lord_Howe" };
    struct cron quarter_hours = parsed("*/15 * * * *");
    int64_t start_ms = date("2027-01-01T00:00:00Z");

    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        for (int64_t at_ms = start_ms; at_ms < start_ms + YEAR_MS; at_ms += 15 * MINUTE_MS)
            assert_int_equal(cron_next(&quarter_hours, zones[i], at_ms), at_ms + 15 * MINUTE_MS);

        for (int hour = 0; hour < 24; hour++) {
            struct cron daily = parsed(arena_printf(scratch, "10 %d * * *", hour));

            for (int64_t at_ms = cron_next(&daily, zones[i], start_ms);
                 at_ms < start_ms + YEAR_MS;) {
                int64_t next_ms = cron_next(&daily, zones[i], at_ms);

                assert_in_range(next_ms - at_ms, 23 * HOUR_MS, 25 * HOUR_MS);
                at_ms = next_ms;
            }
        }
    }
}

TEST(days_are_as_cron_has_them)
{
    expect_next("0 0 13 * 5", "UTC", "2027-01-08T00:00:00Z", "2027-01-13T00:00:00Z");
    expect_next("0 0 13 * 5", "UTC", "2027-01-13T00:00:00Z", "2027-01-15T00:00:00Z");
    expect_next("0 0 ? * 7", "UTC", "2027-01-01T00:00:00Z", "2027-01-03T00:00:00Z");
    expect_next("0 0 * * sun-tue", "UTC", "2027-01-01T00:00:00Z", "2027-01-03T00:00:00Z");
    expect_next("0 0 L 2 ?", "UTC", "2027-03-01T00:00:00Z", "2028-02-29T00:00:00Z");
    expect_next("0 0 29 2 *", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z");
}

TEST(an_expression_means_the_same_however_it_is_typed)
{
    static const char *const spellings[] = { " 00\t09  * *  FRI-Sun\n", "0 9 ? * friday,6,7",
                                             "０　９ ＊ * 5，6，0", "0\u00a09 * jan-dec 5-7" };
    struct cron plain = parsed("0 9 * * 0,5,6");

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_memory_equal(parsed(spellings[i]).values, plain.values, sizeof plain.values);
}

TEST(a_fault_is_named)
{
    static const char *const cases[][2] = {
        { "60 * * * *", "minute" },
        { "0 22-2 * * *", "lower end" },
        { "0 0 30,31 feb *", "never" },
        { "* * * *", "has 4" },
        { "*/0 * * * *", "step" },
        { "1,,2 * * * *", "minute" },
        { "0 0 * * 5#2", "day of the week" },
        { "@reboot", "@hourly" },
        { "", "has 0" },
    };
    struct cron cron;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(cron_parse(scratch, cases[i][0], &cron), cases[i][1]);
}

/* Between them, the runs that are made and the stretch that is missed cover all that was due. */
TEST(no_due_run_goes_without_a_trace)
{
    for (int i = 0; i < 2000; i++) {
        struct clocks at = { date("2027-01-01T00:00:00Z"), date("2027-01-01T00:00:00Z") };
        struct schedule schedule = { .missed = (enum missed_rule)random_below(MISSED_RULE_COUNT),
                                     .timezone = "UTC" };
        int64_t due_count = 1 + random_below(i % 100 == 0 ? 3000 : 5);

        schedule.cron = i % 2 == 0 ? "* * * * *" : NULL;
        schedule.every_ms = i % 2 == 0 ? 0 : MINUTE_MS;
        schedule_arm(&schedule, at);
        at.now_ms = at.date_ms = at.date_ms + due_count * MINUTE_MS + random_below(MINUTE_MS);

        struct due_runs runs = schedule_take_due(&schedule, scratch, at, random_below(MINUTE_MS));
        int64_t missed =
            runs.missed_from == 0 ? 0 : 1 + (runs.missed_until - runs.missed_from) / MINUTE_MS;

        assert_int_equal((int64_t)runs.count + missed, due_count);
        assert_in_range(schedule.due_at - at.date_ms, 1, MINUTE_MS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_fixed_time_runs_once_on_both_changes_of_the_clocks),
        RUN(all_year_a_daily_run_comes_once_a_day_and_a_frequent_one_evenly),
        RUN(days_are_as_cron_has_them),
        RUN(an_expression_means_the_same_however_it_is_typed),
        RUN(a_fault_is_named),
        RUN(no_due_run_goes_without_a_trace),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
