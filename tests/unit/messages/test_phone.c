#include "support.h"

#include "messages/channels/phone.h"

/* The number, or why there is none. */
static const char *read_as(const char *typed, const char *country)
{
    const char *fault = NULL;
    const char *number = phone_normalize(scratch, typed, country, &fault);

    return number != NULL ? number : fault;
}

TEST(every_spelling_is_one_recipient)
{
    static const char *const cases[] = {
        "13800138000",
        "138 0013 8000",
        "+8613800138000",
        "008613800138000",
        "8613800138000",
        "(+86) 138-0013-8000",
        "'13800138000",
        "’13800138000",
        "１３８００１３８０００",
        "＋８６　13800138000",
        "013800138000",
        "13800138000.0",
        "\t138.0013.8000\r\n",
        "138\u200b0013\u00a08000",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(read_as(cases[i], "86"), "+8613800138000");
}

TEST(other_countries_keep_their_own_rules)
{
    assert_string_equal(read_as("+1 (415) 555-0100", "86"), "+14155550100");
    assert_string_equal(read_as("1 415 555 0100", "1"), "+14155550100");
    assert_string_equal(read_as("07700 900123", "44"), "+447700900123");
    assert_string_equal(read_as("+44 (0) 7700 900123", "86"), "+447700900123");
    assert_string_equal(read_as("06 1234 5678", "39"), "+390612345678");
    assert_string_equal(read_as("8 912 345 67 89", "7"), "+79123456789");
    assert_string_equal(phone_national("+8613800138000", "86"), "13800138000");
    assert_string_equal(phone_national("+14155550100", "86"), "14155550100");
}

TEST(a_number_that_may_be_a_strangers_is_refused)
{
    assert_contains(read_as("1.38001E+10", "86"), "scientific notation");
    assert_contains(read_as("1,38001e10", "86"), "scientific notation");
    assert_contains(read_as("1380013800", "86"), "11 digits");
    assert_contains(read_as("138001380001", "86"), "11 digits");
    assert_contains(read_as("13800138000,13900139000", "86"), "one phone number");
    assert_contains(read_as("138****8000", "86"), "one phone number");
    assert_contains(read_as("447700900123", "44"), "may or may not include");
    assert_contains(read_as("+123456789012345678", "86"), "10 digits");
    assert_contains(read_as("+", "86"), "7 to 15 digits");
}

TEST(whatever_is_accepted_is_e164_and_stays_as_it_is)
{
    static const char *const countries[] = { "86", "1", "44", "39", "852" };
    const char *alphabet = "00111338865479 -+.()'\xef\xbc";
    int accepted = 0;

    for (int round = 0; round < 50000; round++) {
        const char *country = countries[random_below(COUNT_OF(countries))];
        char typed[20] = { 0 };

        for (int64_t i = random_below(sizeof typed) - 1; i >= 0; i--)
            typed[i] = alphabet[random_below((int64_t)strlen(alphabet))];

        const char *number = read_as(typed, country);

        if (*number != '+')
            continue;
        accepted++;
        assert_int_equal(strspn(number + 1, "0123456789"), strlen(number + 1));
        assert_in_range(strlen(number), 8, 16);
        assert_string_equal(read_as(number, "86"), number);
    }
    assert_true(accepted > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(every_spelling_is_one_recipient),
        RUN(other_countries_keep_their_own_rules),
        RUN(a_number_that_may_be_a_strangers_is_refused),
        RUN(whatever_is_accepted_is_e164_and_stays_as_it_is),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
