#include "support.h"

#include "base/clock.h"
#include "messages/health.h"

static const struct breaker breaker = { .failures = 3, .rest_ms = 1000, .pause_ms = 5000 };

static void observe(struct health *health, enum error_class class, int64_t now_ms)
{
    struct observation observation = { .epoch = health->epoch, .verdict.class = class };

    health_observe(health, &breaker, &observation, now_ms);
}

TEST(only_failures_in_a_row_rest_a_provider)
{
    static const enum error_class classes[] = {
        CLASS_TRANSIENT, CLASS_UNKNOWN, CLASS_CONTENT, CLASS_TRANSIENT, CLASS_UNKNOWN,
    };
    struct health health = { 0 };

    for (size_t i = 0; i < COUNT_OF(classes); i++)
        observe(&health, classes[i], 0);
    assert_int_equal(health.state, PROVIDER_UP);

    observe(&health, CLASS_TRANSIENT, 0);
    assert_int_equal(health.state, PROVIDER_RESTING);
}

TEST(a_provider_that_is_not_up_gets_one_probe_for_each_wait)
{
    struct health health = { 0 };

    observe(&health, CLASS_BALANCE, 0);
    assert_false(health_may_probe(&health, 4999));
    assert_true(health_may_probe(&health, 5000));
    health_start_probe(&health, 5000);
    assert_false(health_may_probe(&health, 9999));

    observe(&health, CLASS_INVALID_RECIPIENT, 5100);
    assert_int_equal(health.state, PROVIDER_PAUSED);
    observe(&health, CLASS_NONE, 10100);
    assert_int_equal(health.state, PROVIDER_UP);
}

TEST(throttling_backs_off_up_to_five_minutes)
{
    struct health health = { 0 };
    struct observation throttled = { .verdict.class = CLASS_RATE_LIMITED,
                                     .is_account_throttled = true };

    for (int round = 0; round < 12; round++) {
        throttled.epoch = health.epoch;
        health_observe(&health, &breaker, &throttled, 0);
        assert_int_equal(health.rest_ms, min_i64(SECOND_MS << round, 5 * MINUTE_MS));
    }
}

TEST(no_late_reply_undoes_a_change_of_state)
{
    struct health health = { 0 };

    for (int64_t now_ms = 0; now_ms < 5000; now_ms++) {
        struct observation late = { .epoch = health.epoch,
                                    .verdict.class = random_below(CLASS_COUNT) };
        enum provider_state before = health.state;

        if (random_below(10) == 0)
            health_resume(&health, now_ms);
        else
            observe(&health, random_below(CLASS_COUNT), now_ms);
        if (health.state != before)
            assert_false(health_observe(&health, &breaker, &late, now_ms));
    }
}

TEST(a_pause_by_hand_is_never_probed)
{
    struct health health = { 0 };

    health_pause(&health, "paused by ops", 0);
    assert_false(health_may_probe(&health, 100 * YEAR_MS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(only_failures_in_a_row_rest_a_provider),
        RUN(a_provider_that_is_not_up_gets_one_probe_for_each_wait),
        RUN(throttling_backs_off_up_to_five_minutes),
        RUN(no_late_reply_undoes_a_change_of_state),
        RUN(a_pause_by_hand_is_never_probed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
