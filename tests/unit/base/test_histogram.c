#include "base/histogram.h"
#include "support.h"

TEST(a_percentile_is_within_a_fiftieth)
{
    for (int i = 0; i < 1000; i++) {
        struct histogram histogram = { 0 };
        int64_t unit = random_below(INT64_C(1) << random_below(30));

        for (int64_t rank = 1; rank <= 20; rank++)
            histogram_add(&histogram, rank * unit);
        assert_in_range(histogram_percentile(&histogram, 50), 10 * unit - unit / 5,
                        10 * unit + unit / 5);
        assert_in_range(histogram_percentile(&histogram, 95), 19 * unit - 19 * unit / 50,
                        19 * unit + 19 * unit / 50);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { RUN(a_percentile_is_within_a_fiftieth) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
