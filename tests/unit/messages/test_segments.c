/* Segments, and the days by which their cost is summed. */
#include "support.h"

#include "base/clock.h"
#include "messages/cost/days.h"
#include "messages/cost/segments.h"

static const char *repeated(const char *part, int64_t times)
{
    struct buf text = buf_in(scratch);

    for (; times > 0; times--)
        buf_add_text(&text, part);
    return buf_text(&text);
}

static int64_t abroad(int64_t letters_before, const char *middle, int64_t letters_after)
{
    const char *text = arena_printf(scratch, "%s%s%s", repeated("a", letters_before), middle,
                                    repeated("a", letters_after));

    return segments_for(scratch, "+447700900456", text, "必达");
}

TEST(a_mainland_text_counts_every_character_and_its_signature)
{
    static const int64_t cases[][2] = { { 70, 1 }, { 71, 2 }, { 134, 2 }, { 135, 3 } };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t length = cases[i][0] - 4;
        const char *with_own = arena_printf(scratch, "【必达】%s", repeated("字", length));

        assert_int_equal(segments_in_mainland(scratch, repeated("a", length), "必达").count,
                         cases[i][1]);
        assert_int_equal(segments_in_mainland(scratch, with_own, "必达").count, cases[i][1]);
        assert_int_equal(segments_in_mainland(scratch, with_own, NULL).count, cases[i][1]);
    }
}

TEST(a_text_abroad_is_gsm_unless_one_character_is_not)
{
    assert_int_equal(abroad(160, "", 0), 1);
    assert_int_equal(abroad(159, "é", 0), 1);
    assert_int_equal(abroad(159, "€", 0), 2);
    assert_int_equal(abroad(159, "中", 0), 3);
    assert_int_equal(abroad(69, "`", 0), 1);
    assert_int_equal(abroad(69, "😀", 0), 2);
    assert_int_equal(abroad(0, "", 0), 1);
}

TEST(no_character_is_split_between_two_parts)
{
    assert_int_equal(abroad(151, "€", 153), 2);
    assert_int_equal(abroad(152, "€", 152), 3);
    assert_int_equal(abroad(66, "😀", 66), 3);
}

TEST(a_longer_text_never_has_fewer_segments)
{
    static const char *const characters[] = { "a", "a", "a", " ", "€", "{", "ü", "中", "😀" };

    for (int round = 0; round < 30; round++) {
        struct buf text = buf_in(scratch);
        int64_t choices = 1 + random_below(COUNT_OF(characters));
        int64_t before = 1;

        for (int64_t length = 1; length < 400; length++) {
            buf_add_text(&text, characters[random_below(choices)]);

            struct segments now = segments_abroad(buf_text(&text));

            assert_true(now.count >= before);
            assert_true(now.length <= now.count * (now.is_gsm ? 160 : 70));
            before = now.count;
        }
    }
}

TEST(days_and_months_follow_the_time_zone)
{
    int64_t at_ms;

    assert_true(time_parse("2028-01-31T16:00:00Z", &at_ms));

    int64_t day = day_at("Asia/Shanghai", at_ms);

    assert_string_equal(day_text(scratch, day), "2028-02-01");
    assert_int_equal(day_at("Asia/Shanghai", at_ms - 1), day - 1);
    assert_int_equal(day_start_ms("Asia/Shanghai", day), at_ms);
    assert_int_equal(first_day_of_month(day + 28), day);
    assert_int_equal(first_day_of_next_month(day - 1), day);
    assert_int_equal(first_day_of_next_month(day), day + 29);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_mainland_text_counts_every_character_and_its_signature),
        RUN(a_text_abroad_is_gsm_unless_one_character_is_not),
        RUN(no_character_is_split_between_two_parts),
        RUN(a_longer_text_never_has_fewer_segments),
        RUN(days_and_months_follow_the_time_zone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
