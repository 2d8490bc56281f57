#include "support.h"

#include "base/sheet/number_format.h"
#include "base/text/text.h"

struct example {
    const char *number;
    const char *format;
    const char *shown;
};

static void check(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(number_format(scratch, examples[i].number, examples[i].format, false),
                            examples[i].shown);
    }
}

TEST(a_number_is_shown_by_its_format)
{
    static const struct example examples[] = {
        { "1.38E+10", "General", "13800000000" },
        { "13800138000", "0.00E+00", "13800138000" },
        { "13800138000", "000-0000-0000", "138-0013-8000" },
        { "19.899999999999999", "General", "19.9" },
        { "9.9000000000000057", "General", "9.9" },
        { "123456789012.34", "General", "123456789012.34" },
        { "999.995", "#,##0.00", "1,000.00" },
        { "0.5", "#.##", ".5" },
        { "-0.001", "0.00", "0.00" },
        { "-5", "0;[Red](0)", "(5)" },
        { "0", "0;-0;\"none\"", "none" },
        { "1234567", "0.0,,\"M\"", "1.2M" },
        { "12", "[$¥-804]#,##0.00_ ", "¥12.00" },
        { "0.085", "0%", "9%" },
    };

    check(examples, COUNT_OF(examples));
}

TEST(a_date_is_shown_by_its_format)
{
    static const struct example examples[] = {
        { "61", "yyyy-mm-dd", "1900-03-01" },
        { "46447.75", "m/d h:mm", "3/1 18:00" },
        { "46447", "dddd, mmm d", "Monday, Mar 1" },
        { "46447.9999999", "yyyy-mm-dd hh:mm:ss", "2027-03-02 00:00:00" },
        { "1.5", "[h]:mm", "36:00" },
    };

    check(examples, COUNT_OF(examples));
    assert_string_equal(number_format(scratch, "0", "yyyy-mm-dd", true), "1904-01-01");
}

TEST(an_amount_in_fen_is_shown_exactly)
{
    for (int i = 0; i < 2000; i++) {
        int64_t fen = random_below(100000000000);
        const char *stored = arena_printf(scratch, "%.17g", (double)fen / 100);

        assert_string_equal(number_format(scratch, stored, "0.00", false),
                            arena_printf(scratch, "%" PRId64 ".%02" PRId64, fen / 100, fen % 100));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_number_is_shown_by_its_format),
        RUN(a_date_is_shown_by_its_format),
        RUN(an_amount_in_fen_is_shown_exactly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
