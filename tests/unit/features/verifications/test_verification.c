/* The rules for guessing a login code. */
#include "support.h"

#include "features/verifications/verification.h"

#define START_MS YEAR_MS

static const struct code_rules rules = { 6, 5 * MINUTE_MS, 5, MINUTE_MS };

static struct verification started(const char *code)
{
    struct verification verification = { 0 };

    verification_renew(&verification, &rules, code, START_MS);
    verification_note_send(&verification, &rules, 1, START_MS);
    return verification;
}

static enum guess_outcome judge(struct verification *verification, const char *guess,
                                const char *key, int64_t after_ms)
{
    return verification_judge(verification, scratch, guess, key, START_MS + after_ms);
}

TEST(a_code_may_lose_its_zeros_but_nothing_else)
{
    struct verification verification = started(code_make(scratch, 6, 712400));

    assert_int_equal(judge(&verification, "217", NULL, 0), GUESS_WRONG);
    assert_int_equal(judge(&verification, "0004217", NULL, 0), GUESS_WRONG);
    assert_int_equal(judge(&verification, "4217", NULL, 0), GUESS_APPROVED);
}

TEST(a_code_is_over_at_its_expiry)
{
    struct verification verification = started("123456");

    assert_int_equal(judge(&verification, "123456", NULL, rules.ttl_ms), GUESS_TOO_LATE);
    assert_int_equal(judge(&verification, "123456", NULL, rules.ttl_ms - 1), GUESS_APPROVED);
}

TEST(a_late_resend_does_not_delay_the_next_code)
{
    struct verification verification = started("123456");

    verification_note_send(&verification, &rules, 2, verification.expires_at - 1);
    assert_int_equal(verification.resend_at, verification.expires_at);
}

TEST(an_approval_repeats_for_a_minute_with_its_key_and_its_code)
{
    struct verification verification = started("123456");

    assert_int_equal(judge(&verification, "123456", "k", 0), GUESS_APPROVED);
    assert_int_equal(judge(&verification, "123456", NULL, 1), GUESS_TOO_LATE);
    assert_int_equal(judge(&verification, "123456", "other", 1), GUESS_TOO_LATE);
    assert_int_equal(judge(&verification, "123457", "k", 1), GUESS_TOO_LATE);
    assert_int_equal(judge(&verification, "123456", "k", MINUTE_MS - 1), GUESS_APPROVED_BEFORE);
    assert_int_equal(judge(&verification, "123456", "k", MINUTE_MS), GUESS_TOO_LATE);
}

TEST(no_order_of_guesses_and_resends_gets_more_tries_or_two_approvals)
{
    static const char *const keys[] = { NULL, "a", "b" };

    for (int round = 0; round < 300; round++) {
        struct verification verification = started("000003");
        int64_t counts[GUESS_WRONG_BEFORE + 1] = { 0 };

        for (int64_t at_ms = 0; at_ms < 2 * rules.ttl_ms; at_ms += random_below(MINUTE_MS)) {
            const char *guess = code_make(scratch, 1, (uint64_t)random_below(8));

            if (verification_is_live(&verification, START_MS + at_ms) && random_below(4) == 0)
                verification_note_send(&verification, &rules, 2, START_MS + at_ms);
            counts[judge(&verification, guess, keys[random_below(3)], at_ms)]++;
        }
        assert_true(counts[GUESS_APPROVED] <= 1);
        assert_true(counts[GUESS_APPROVED] + counts[GUESS_WRONG] <= rules.tries);
        assert_true(counts[GUESS_APPROVED] == 1 || counts[GUESS_APPROVED_BEFORE] == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_code_may_lose_its_zeros_but_nothing_else),
        RUN(a_code_is_over_at_its_expiry),
        RUN(a_late_resend_does_not_delay_the_next_code),
        RUN(an_approval_repeats_for_a_minute_with_its_key_and_its_code),
        RUN(no_order_of_guesses_and_resends_gets_more_tries_or_two_approvals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
