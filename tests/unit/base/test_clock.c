#include "support.h"

#include "base/clock.h"

static int64_t duration(const char *text)
{
    int64_t ms;

    return duration_parse(text, &ms) ? ms : -1;
}

static int64_t moment(const char *text)
{
    int64_t at_ms;

    return time_parse(text, &at_ms) ? at_ms : -1;
}

TEST(durations_are_read_as_people_write_them)
{
    assert_int_equal(duration("0.2"), 200);
    assert_int_equal(duration("1.0e-3"), 1);
    assert_int_equal(duration("250ms"), 250);
    assert_int_equal(duration("30m"), 30 * MINUTE_MS);
    assert_int_equal(duration("1h30m"), 90 * MINUTE_MS);
    assert_int_equal(duration("1.5H"), 90 * MINUTE_MS);
    assert_int_equal(duration("2 days 5 Mins"), 2 * DAY_MS + 5 * MINUTE_MS);
}

TEST(unclear_durations_are_refused)
{
    static const char *const cases[] = {
        "", "-1", "1M", "1 month", "1h30", "m", "0x10", "inf", "nan", "1e300", "1,5", "5s!",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(duration(cases[i]), -1);
}

TEST(one_instant_has_many_spellings)
{
    static const char *const cases[] = {
        "2026-03-01T01:00:00.5Z",     "2026-03-01T09:00:00.500+08:00",
        "2026-03-01 09:00:00.5+0800", "2026-02-28t20:00:00.500000-05:00",
        "2026-03-01T01:00:00.500z",   "1772326800.5",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(moment(cases[i]), INT64_C(1772326800500));
}

TEST(a_time_without_a_zone_or_a_real_day_is_refused)
{
    static const char *const cases[] = {
        "2026-03-01T09:00:00",
        "2026-03-01",
        "2026-02-30T00:00:00Z",
        "1969-12-31T23:59:59Z",
        "1772326800000" /* milliseconds */,
        "tomorrow",
        "",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(moment(cases[i]), -1);
}

TEST(what_is_written_reads_back)
{
    for (int round = 0; round < 5000; round++) {
        int64_t at_ms = random_below(8000 * YEAR_MS);
        int64_t minutes_ms = random_below(24 * 60) * MINUTE_MS;
        struct buf time = buf_in(scratch);
        struct buf span = buf_in(scratch);

        time_format(&time, at_ms);
        duration_format(&span, minutes_ms);
        assert_int_equal(moment(buf_text(&time)), at_ms);
        assert_int_equal(duration(buf_text(&span)), minutes_ms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(durations_are_read_as_people_write_them),
        RUN(unclear_durations_are_refused),
        RUN(one_instant_has_many_spellings),
        RUN(a_time_without_a_zone_or_a_real_day_is_refused),
        RUN(what_is_written_reads_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
