#include "support.h"

#include "base/text/mask.h"
#include "base/text/text.h"
#include "messages/providers/redact.h"

TEST(phones_are_masked_and_other_numbers_are_not)
{
    static const char *const cases[][2] = {
        { "to 13800138000.", "to 138****8000." },
        { "+8613800138000", "+86138****8000" },
        { "138 0013 8000 or 138-0013-8000", "138 **** 8000 or 138-****-8000" },
        { "(415) 555-0123", "(41*) ***-0123" },
        { "133.0000.0002", "133.****.0002" },
        { "06 12 34 56 78", "06 ** ** 56 78" },
        { "号码１３８００１３８０００。", "号码138****8000。" },
        { "（415）555-0123", "（41*）***-0123" },
        { "138　0013　8000", "138　****　8000" },
        { "138–0013–8000, 138 - 0013 - 8000", "138–****–8000, 138 - **** - 8000" },
        { "9123 4567", "**** 4567" },
        { "2026-03-01 138 0013 8000", "2026-03-01 138 **** 8000" },
        { "no. 12345 138-0013-8000", "no. ***** ***-****-8000" },
        { "192.168.100.200 port 8740", "192.168.100.200 port 8740" },
        { "HTTP 500 at 2026-12-25 10:00", "HTTP 500 at 2026-12-25 10:00" },
        { "job 1798227812506001", "job 1798227812506001" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(mask_phones(scratch, cases[i][0]), cases[i][1]);
}

TEST(an_excerpt_is_whole_characters)
{
    assert_string_equal(text_excerpt(scratch, slice_of("你好世界"), 12), "你好世界");
    assert_string_equal(text_excerpt(scratch, slice_of("你好世界"), 11), "你好...");
    assert_string_equal(text_excerpt(scratch, (struct slice){ "a\0\xff", 3 }, 10), "a??");
}

TEST(integers_are_read_whole_or_not_at_all)
{
    int64_t value;

    assert_true(text_to_int(slice_of("9223372036854775807"), &value) && value == INT64_MAX);
    assert_true(text_to_int(slice_of("-12"), &value) && value == -12);
    assert_false(text_to_int(slice_of("9223372036854775808"), &value));
    assert_false(text_to_int(slice_of("12a"), &value));
    assert_false(text_to_int(slice_of("-"), &value));
}

TEST(a_slip_is_matched_and_a_different_word_is_not)
{
    static const char *const names[] = { "priority", NULL, "payload", "key" };

    assert_string_equal(text_closest("paylaod", names, COUNT_OF(names)), "payload");
    assert_string_equal(text_closest("KEY", names, COUNT_OF(names)), "key");
    assert_null(text_closest("data", names, COUNT_OF(names)));
}

TEST(quotes_of_a_text_are_redacted_even_in_part)
{
    struct list private = list_of(scratch, "您的验证码是 482913 or A7K2Q9, valid for five minutes");

    assert_string_equal(redact(scratch, "out of credit", &private), "out of credit");
    assert_string_equal(redact(scratch, "(A7K2Q9)", &private), "(" REDACTED ")");
    assert_string_equal(redact(scratch, "bad code:482913", &private), "bad code:" REDACTED);
    assert_string_equal(redact(scratch, "拒绝“您的验证…”", &private), "拒绝“" REDACTED "…”");
    assert_string_equal(redact(scratch, "in 'valid for five'", &private), "in '" REDACTED "'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(phones_are_masked_and_other_numbers_are_not),
        RUN(an_excerpt_is_whole_characters),
        RUN(integers_are_read_whole_or_not_at_all),
        RUN(a_slip_is_matched_and_a_different_word_is_not),
        RUN(quotes_of_a_text_are_redacted_even_in_part),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
