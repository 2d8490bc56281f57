#include "support.h"

#include "base/language/translate.h"

TEST(the_parts_of_a_sentence_are_translated_and_values_are_kept)
{
    assert_string_equal(translate_to_chinese(scratch, "line 7: \"name\" must be true or false"),
                        "第 7 行：“名称”必须是 true 或 false");
    assert_string_equal(translate_to_chinese(scratch, "there is no template sent"),
                        "没有模板 sent");
}

TEST(a_vendors_own_words_stay_as_they_are)
{
    assert_string_equal(translate_to_chinese(scratch, "Mailbox full {0}"), "Mailbox full {0}");
    assert_string_equal(translate_to_chinese(scratch, ""), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(the_parts_of_a_sentence_are_translated_and_values_are_kept),
        RUN(a_vendors_own_words_stay_as_they_are),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
