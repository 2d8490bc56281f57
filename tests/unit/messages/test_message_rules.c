/* Templates, quiet hours and caps. */
#include "support.h"

#include "base/json/write.h"
#include "messages/policy/quiet_hours.h"
#include "messages/policy/window_counter.h"
#include "messages/templates/template.h"
#include "messages/templates/typed_values.h"

TEST(a_value_comes_out_as_it_went_in_whatever_it_holds)
{
    static const char *const pieces[] = {
        "{{", "}}", "a", "b", "{{b}}", "<", "\\", "\"", "%s", "张"
    };
    const struct template template = { .name = "t", .body = "[{{ a }}|{{b}}|{{a}}]" };

    for (int round = 0; round < 2000; round++) {
        struct buf value = buf_in(scratch);
        struct buf params = buf_in(scratch);
        struct err err = { .rc = RC_OK };
        struct slice html = NO_SLICE;

        for (int64_t left = random_below(6); left > 0; left--)
            buf_add_text(&value, pieces[random_below(COUNT_OF(pieces))]);
        json_begin_object(&params, NULL);
        json_put_text(&params, "a", buf_text(&value));
        json_put_text(&params, "b", "B");
        json_end_object(&params);

        struct message message = { .params = buf_text(&params) };

        assert_int_equal(template_render(scratch, &template, &message, &html, &err), RC_OK);
        assert_string_equal(message.body,
                            arena_printf(scratch, "[%s|B|%s]", buf_text(&value), buf_text(&value)));
    }
}

TEST(braces_that_hold_no_name_are_a_fault)
{
    static const char *const wrong[] = { "{{", "a {{b", "{{}}", "{{a b}}", "{{a}", "{{{a}}}" };

    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_non_null(template_pattern_fault(scratch, wrong[i]));
    assert_null(template_pattern_fault(scratch, "a { b: 1 }} {{ 姓名 }} {{1}}"));
}

static int64_t quiet_minutes(const struct quiet_hours *quiet, const char *time)
{
    int64_t now_ms = 0;

    assert_true(time_parse(time, &now_ms));
    return quiet_hours_wait_ms(quiet, now_ms) / MINUTE_MS;
}

TEST(quiet_hours_include_their_start_and_not_their_end)
{
    const struct quiet_hours night = { "Asia/Shanghai", 21 * HOUR_MS, 8 * HOUR_MS };
    const struct quiet_hours noon = { "+08:00", 12 * HOUR_MS, 14 * HOUR_MS };

    assert_int_equal(quiet_minutes(&night, "2027-01-01T20:59:00+08:00"), 0);
    assert_int_equal(quiet_minutes(&night, "2027-01-01T21:00:00+08:00"), 11 * 60);
    assert_int_equal(quiet_minutes(&night, "2027-01-02T07:59:00+08:00"), 1);
    assert_int_equal(quiet_minutes(&night, "2027-01-02T08:00:00+08:00"), 0);
    assert_int_equal(quiet_minutes(&noon, "2027-01-02T05:00:00Z"), 60);
    assert_int_equal(quiet_minutes(&noon, "2027-01-02T12:30:00Z"), 0);
}

TEST(quiet_hours_end_by_the_local_clock_on_the_night_that_it_changes)
{
    const struct quiet_hours night = { "Europe/Berlin", 22 * HOUR_MS, 8 * HOUR_MS };

    assert_int_equal(quiet_minutes(&night, "2027-03-27T22:00:00+01:00"), 9 * 60);
    assert_int_equal(quiet_minutes(&night, "2027-10-30T22:00:00+02:00"), 11 * 60);
}

TEST(a_cap_admits_exactly_what_its_sliding_window_has_room_for)
{
    for (int round = 0; round < 100; round++) {
        struct window cap = { 1 + random_below(5), 1 + random_below(50) };
        struct moment at = { scratch, 1000 };
        struct window_counter counter = { 0 };
        int64_t admitted[100];
        int count = 0;

        for (size_t step = 0; step < COUNT_OF(admitted); step++) {
            int64_t in_window = 0;

            at.now_ms += random_below(10);
            for (int i = 0; i < count; i++)
                in_window += admitted[i] > at.now_ms - cap.period_ms;
            assert_int_equal(window_counter_wait_ms(&counter, cap, at.now_ms) == 0,
                             in_window < cap.max);

            if (in_window < cap.max) {
                window_counter_add(&counter, at, cap);
                admitted[count++] = at.now_ms;
            }
        }
    }
}

TEST(any_value_can_be_fitted_to_any_type_and_a_good_one_is_kept)
{
    static const char *const names[] = { "thing1", "phrase2", "name3", "number4", "time5", "own" };
    static const char *const pieces[] = { "a", "深", "😀", " ", "\n", "1234567" };
    int64_t changed_count = 0;

    for (int round = 0; round < 5000; round++) {
        struct buf value = buf_in(scratch);

        for (int64_t left = random_below(30); left > 0; left--)
            buf_add_text(&value, pieces[random_below(COUNT_OF(pieces))]);

        struct text_pair given = { names[random_below(COUNT_OF(names))], buf_text(&value) };
        struct text_pair fitted = { given.name, typed_value_fitted(scratch, &given) };
        bool is_changed = strcmp(fitted.value, given.value) != 0;

        if (*fitted.value != '\0')
            assert_null(typed_value_fault(scratch, &fitted));
        if (is_changed)
            assert_non_null(typed_value_fault(scratch, &given));
        changed_count += is_changed;
    }
    assert_in_range(changed_count, 1000, 4500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_value_comes_out_as_it_went_in_whatever_it_holds),
        RUN(braces_that_hold_no_name_are_a_fault),
        RUN(quiet_hours_include_their_start_and_not_their_end),
        RUN(quiet_hours_end_by_the_local_clock_on_the_night_that_it_changes),
        RUN(a_cap_admits_exactly_what_its_sliding_window_has_room_for),
        RUN(any_value_can_be_fitted_to_any_type_and_a_good_one_is_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
