#include "support.h"

#include "core/jobs/rules/health.h"

#define START_MS (1000 * SECOND_MS)
#define CODE 10
#define NOTICE 20

static const struct breaker breaker = { .failures = 3, .rest_ms = 10000, .pause_ms = 50000 };

static const struct verdict success = { .class = CLASS_NONE };
static const struct verdict error_500 = { .class = CLASS_TRANSIENT, .blame = BLAME_UNCLEAR };
static const struct verdict refused = { .class = CLASS_TRANSIENT, .blame = BLAME_UNREACHABLE };
static const struct verdict odd = { .class = CLASS_CONTENT, .blame = BLAME_ODD_REFUSAL };
static const struct verdict bad_content = { .class = CLASS_CONTENT, .blame = BLAME_ITEM };
static const struct verdict no_credit = { .class = CLASS_BALANCE, .blame = BLAME_ACCOUNT };
static const struct verdict too_fast = { .class = CLASS_RATE_LIMITED, .blame = BLAME_ACCOUNT };

static struct item_traits item(int64_t id)
{
    return (struct item_traits){ id, NOTICE, true, (uint16_t)id, (uint16_t)id, 0 };
}

static void observe(struct health *health, struct verdict verdict, struct item_traits traits,
                    int64_t now_ms)
{
    struct observation observation = { health->epoch, verdict, traits, false };

    health_observe(health, &breaker, &observation, (struct moment){ scratch, now_ms });
}

static struct health after_three(struct verdict verdict)
{
    struct health health = { 0 };

    for (int64_t id = 1; id <= 3; id++)
        observe(&health, verdict, item(id), START_MS);
    return health;
}

TEST(only_failures_in_a_row_are_an_outage)
{
    struct health health = { 0 };

    observe(&health, error_500, item(1), START_MS);
    observe(&health, error_500, item(2), START_MS);
    observe(&health, bad_content, item(3), START_MS);
    observe(&health, error_500, item(4), START_MS);
    observe(&health, error_500, item(5), START_MS);
    assert_int_equal(health.state, HEALTH_UP);

    observe(&health, error_500, item(6), START_MS);
    assert_int_equal(health.state, HEALTH_RESTING);
}

TEST(one_item_shows_an_outage_only_by_finding_no_connection)
{
    struct health health = { 0 };

    for (int i = 0; i < 10; i++)
        observe(&health, error_500, item(1), START_MS);
    assert_int_equal(health.state, HEALTH_UP);

    observe(&health, refused, item(1), START_MS);
    observe(&health, refused, item(1), START_MS);
    assert_int_equal(health.state, HEALTH_RESTING);
    assert_false(health.is_presumed);
}

TEST(items_that_have_failed_before_show_no_outage)
{
    struct health health = { 0 };

    for (int64_t id = 1; id < 10; id++)
        observe(&health, error_500, (struct item_traits){ .id = id }, START_MS);
    assert_int_equal(health.state, HEALTH_UP);
}

TEST(an_odd_refusal_counts_only_for_another_content_and_recipient)
{
    struct health health = { 0 };

    for (uint16_t id = 1; id < 10; id++) {
        observe(&health, odd, (struct item_traits){ id, NOTICE, true, 1, id, 0 }, START_MS);
        observe(&health, odd, (struct item_traits){ 10 + id, NOTICE, true, id, 1, 0 }, START_MS);
    }
    assert_int_equal(health.state, HEALTH_UP);
    assert_int_equal(after_three(odd).state, HEALTH_PAUSED);
}

TEST(a_presumed_outage_lets_untried_and_more_urgent_items_probe)
{
    struct health presumed = after_three(error_500);
    struct health certain = after_three(refused);

    assert_int_equal(health_probe_for(&presumed, NOTICE, false, START_MS), PROBE_NONE);
    assert_int_equal(health_probe_for(&presumed, NOTICE, true, START_MS), PROBE_UNTRIED);
    assert_int_equal(health_probe_for(&presumed, CODE, false, START_MS), PROBE_URGENT);
    assert_int_equal(health_probe_for(&certain, CODE, true, START_MS), PROBE_NONE);

    observe(&presumed, error_500, (struct item_traits){ .id = 9, .priority = CODE }, START_MS);
    assert_int_equal(health_probe_for(&presumed, CODE, false, START_MS), PROBE_NONE);
}

TEST(probes_are_few_and_never_further_apart_than_the_rest)
{
    const struct verdict verdicts[] = { error_500, refused, too_fast };

    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        struct health health = after_three(verdicts[i]);
        int64_t last_ms = START_MS;
        int count = 0;

        for (int64_t now_ms = START_MS; now_ms < START_MS + 10 * MINUTE_MS; now_ms += 100) {
            enum probe probe = health_probe_for(&health, NOTICE, true, now_ms);

            assert_true(now_ms - last_ms <= breaker.rest_ms);
            if (probe == PROBE_NONE)
                continue;
            health_start_probe(&health, probe, now_ms);
            observe(&health, verdicts[i], item(++count), now_ms);
            last_ms = now_ms;
        }
        assert_in_range(count, 60, 400);
        assert_true(health_is_alarming(&health, &breaker, last_ms));
    }
}

TEST(a_short_outage_or_throttle_is_not_alarming)
{
    struct health down = after_three(refused);
    struct health throttled = after_three(too_fast);

    assert_false(health_is_alarming(&down, &breaker, START_MS + 4 * SECOND_MS));
    assert_false(health_is_alarming(&throttled, &breaker, START_MS));
}

TEST(after_an_outage_the_window_opens_by_steps)
{
    struct health health = after_three(refused);

    observe(&health, success, item(4), START_MS);
    assert_int_equal(health_window(&health, &breaker, START_MS), 2);
    assert_int_equal(health_window(&health, &breaker, START_MS + 5 * SECOND_MS), 64);
    assert_int_equal(health_window(&health, &breaker, START_MS + MINUTE_MS), UNLIMITED);
    assert_int_equal(health_window(&health, &breaker, START_MS - DAY_MS), UNLIMITED);
}

TEST(only_a_success_ends_a_pause)
{
    struct health health = { 0 };

    observe(&health, no_credit, item(1), 0);
    assert_int_equal(health_probe_for(&health, CODE, true, 49999), PROBE_NONE);
    assert_int_equal(health_probe_for(&health, CODE, true, 50000), PROBE_REGULAR);
    health_start_probe(&health, PROBE_REGULAR, 50000);
    assert_int_equal(health_probe_for(&health, CODE, true, 99999), PROBE_NONE);

    observe(&health, bad_content, item(2), 50100);
    observe(&health, error_500, item(3), 50100);
    assert_int_equal(health.state, HEALTH_PAUSED);
    observe(&health, success, item(4), 100100);
    assert_int_equal(health.state, HEALTH_UP);
}

TEST(no_late_reply_undoes_a_change_of_state)
{
    const struct verdict verdicts[] = { success,     error_500, refused, odd,
                                        bad_content, no_credit, too_fast };
    struct health health = { 0 };

    for (int64_t now_ms = 1; now_ms < 5000; now_ms++) {
        struct observation late = { health.epoch, verdicts[random_below(COUNT_OF(verdicts))],
                                    item(now_ms), false };
        bool was_up = health.state == HEALTH_UP;

        if (random_below(10) == 0)
            health_resume(&health, now_ms);
        else
            observe(&health, verdicts[random_below(COUNT_OF(verdicts))], item(now_ms), now_ms);
        if (was_up != (health.state == HEALTH_UP))
            assert_false(
                health_observe(&health, &breaker, &late, (struct moment){ scratch, now_ms }));
    }
}

TEST(a_pause_by_hand_ends_at_full_speed)
{
    struct health health = { 0 };

    health_pause(&health, "a new contract", START_MS);
    health_resume(&health, START_MS + 1);
    assert_int_equal(health_window(&health, &breaker, START_MS + 1), UNLIMITED);
}

TEST(a_pause_by_hand_is_never_probed)
{
    struct health health = after_three(error_500);

    health_pause(&health, "paused by ops", START_MS);
    assert_int_equal(health_probe_for(&health, CODE, true, 100 * YEAR_MS), PROBE_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(only_failures_in_a_row_are_an_outage),
        RUN(one_item_shows_an_outage_only_by_finding_no_connection),
        RUN(items_that_have_failed_before_show_no_outage),
        RUN(an_odd_refusal_counts_only_for_another_content_and_recipient),
        RUN(a_presumed_outage_lets_untried_and_more_urgent_items_probe),
        RUN(probes_are_few_and_never_further_apart_than_the_rest),
        RUN(a_short_outage_or_throttle_is_not_alarming),
        RUN(after_an_outage_the_window_opens_by_steps),
        RUN(only_a_success_ends_a_pause),
        RUN(no_late_reply_undoes_a_change_of_state),
        RUN(a_pause_by_hand_ends_at_full_speed),
        RUN(a_pause_by_hand_is_never_probed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
