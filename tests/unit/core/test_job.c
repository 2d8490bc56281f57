#include "support.h"

#include "core/jobs/rules/fallback.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/rules/rate.h"

#define START_MS INT64_C(1800000000000)

static const struct verdict transient = { .class = CLASS_TRANSIENT, .error = "HTTP 500" };

static struct job job;
static struct moment now;
static struct retry_policy policy;

static void post(const char *retry, int64_t ttl_ms)
{
    now = (struct moment){ scratch, START_MS };
    policy = retry_override(scratch, &retry_default, retry);
    job = (struct job){ .id = 1 };
    job_admit(&job, now, START_MS, ttl_ms);
}

/* Moves the clock to when the job is due, and leases it. Returns the seconds since the post. */
static int64_t lease_when_due(void)
{
    if (!job.is_due) {
        now.now_ms = job.wake_at;
        job_wake(&job, now, &policy);
    }
    job_start(&job, now, 0, MINUTE_MS);
    return (now.now_ms - START_MS) / SECOND_MS;
}

/* The second of each call, if every one fails. */
static const char *calls_until_it_stops(void)
{
    struct buf seconds = buf_in(scratch);

    while (job.state == JOB_WAITING) {
        buf_printf(&seconds, " %" PRId64, lease_when_due());
        job_fail(&job, now, transient, &policy);
    }
    return buf_text(&seconds) + 1;
}

TEST(the_default_policy_calls_four_times)
{
    post("{\"jitter\": 0}", 0);
    assert_string_equal(calls_until_it_stops(), "0 5 35 155");
    assert_int_equal(job.state, JOB_FAILED);
}

TEST(the_last_wait_repeats_until_the_window_closes)
{
    post("{\"jitter\": 0, \"max_attempts\": null, \"backoff\": [1, 10], \"within\": 31}", 0);
    assert_string_equal(calls_until_it_stops(), "0 1 11 21 31");
}

TEST(what_the_other_side_did_not_take_up_spends_no_attempt)
{
    static const enum blame blames[] = { BLAME_UNREACHABLE, BLAME_UNAVAILABLE, BLAME_DEFERRAL };

    for (size_t i = 0; i < COUNT_OF(blames); i++) {
        struct verdict verdict = { .class = CLASS_TRANSIENT, .blame = blames[i], .error = "no" };

        post("{\"max_attempts\": 1, \"within\": \"1h\"}", 0);
        while (job.state == JOB_WAITING) {
            lease_when_due();
            job_fail(&job, now, verdict, &policy);
            assert_int_equal(job.attempt, 0);
        }
        assert_in_range(now.now_ms - START_MS, 57 * MINUTE_MS, HOUR_MS);
    }
}

TEST(a_lone_job_finds_within_30_s_that_its_destination_is_back)
{
    struct verdict verdict = { .class = CLASS_TRANSIENT, .blame = BLAME_UNAVAILABLE };

    post(NULL, 0);
    while (lease_when_due() < 3600) {
        job_fail(&job, now, verdict, &policy);
        assert_in_range(job.run_at - now.now_ms, SECOND_MS, 30 * SECOND_MS);
    }
}

TEST(exponential_waits_double_up_to_an_hour)
{
    post("{\"jitter\": 0, \"backoff\": \"exponential\"}", 0);
    assert_int_equal(retry_wait_ms(&policy, 1, 7), SECOND_MS);
    assert_int_equal(retry_wait_ms(&policy, 4, 7), 8 * SECOND_MS);
    assert_int_equal(retry_wait_ms(&policy, 12, 7), 2048 * SECOND_MS);
    assert_int_equal(retry_wait_ms(&policy, 13, 7), HOUR_MS);
    assert_int_equal(retry_wait_ms(&policy, 1000000, 7), HOUR_MS);
}

TEST(jitter_only_lengthens_and_by_at_most_its_fraction)
{
    int64_t shortest = INT64_MAX;
    int64_t longest = 0;

    for (int round = 0; round < 20000; round++) {
        int64_t wait_ms = retry_wait_ms(&retry_default, 1, (uint64_t)random_below(INT64_MAX));

        shortest = min_i64(shortest, wait_ms);
        longest = max_i64(longest, wait_ms);
    }
    assert_int_equal(shortest, 5000);
    assert_int_equal(longest, 5500);
}

TEST(a_deadline_ends_the_retries)
{
    post("{\"jitter\": 0, \"backoff\": [10, 60]}", MINUTE_MS);
    assert_string_equal(calls_until_it_stops(), "0 10");
    assert_int_equal(job.ended_by, ENDED_BY_DEADLINE);
}

TEST(the_window_bars_retries_but_never_a_first_attempt)
{
    post("{\"within\": 60}", 0);
    now.now_ms += DAY_MS;
    assert_string_equal(calls_until_it_stops(), "86400");
}

TEST(each_class_is_retried_or_final)
{
    for (enum error_class class = CLASS_TRANSIENT; class < CLASS_COUNT; class ++) {
        bool is_retried =
            class == CLASS_TRANSIENT || class == CLASS_UNKNOWN || class == CLASS_RATE_LIMITED;

        post(NULL, 0);
        lease_when_due();
        job_fail(&job, now, (struct verdict){ .class = class }, &policy);
        assert_int_equal(job.state, is_retried ? JOB_WAITING : JOB_FAILED);
        assert_int_equal(job.attempt, class == CLASS_RATE_LIMITED ? 0 : 1);
    }
}

TEST(being_throttled_again_and_again_slows_down)
{
    int calls = 0;

    post("{\"backoff\": \"exponential\"}", 0);
    for (; job.state == JOB_WAITING; calls++) {
        lease_when_due();
        job_fail(&job, now, (struct verdict){ .class = CLASS_RATE_LIMITED }, &policy);
    }
    assert_in_range(calls, 24, 60); /* in a day */
}

TEST(a_retry_by_hand_restarts_the_attempts_and_the_window)
{
    post("{\"jitter\": 0, \"max_attempts\": 2, \"within\": 10}", 0);
    assert_string_equal(calls_until_it_stops(), "0 5");
    now.now_ms = START_MS + 100 * SECOND_MS;
    job_retry(&job, now, "ops", "fixed");
    assert_string_equal(calls_until_it_stops(), "100 105");
}

TEST(history_keeps_the_latest_attempts_within_its_size)
{
    struct slice array;
    struct err err;

    post("{\"max_attempts\": 1000, \"backoff\": 1}", 0);
    calls_until_it_stops();
    assert_in_range(strlen(job.attempts), HISTORY_MAX_SIZE - 200, HISTORY_MAX_SIZE);
    assert_int_equal(json_check(slice_of(job.attempts), &array, &err), RC_OK);
    assert_contains(job.attempts, "{\"attempt\":1000,");
}

static void take_random_step(void)
{
    int64_t choice = random_below(10);

    now.now_ms += random_below(8 * SECOND_MS);
    if (job.wake_at != 0 && job.wake_at <= now.now_ms)
        job_wake(&job, now, &policy);
    else if (job.state == JOB_RUNNING && choice == 0)
        job_succeed(&job, now);
    else if (job.state == JOB_RUNNING && choice < 3)
        job_snooze(&job, now, random_below(MINUTE_MS));
    else if (job.state == JOB_RUNNING && choice < 8)
        job_fail(&job, now, (struct verdict){ .class = 1 + random_below(CLASS_COUNT - 1) },
                 &policy);
    else if (job.is_due && choice > 0)
        job_start(&job, now, random_below(100), 5 * SECOND_MS);
    else if (job_can_move(&job, JOB_CANCELLED) && choice == 0)
        job_cancel(&job, now, "ops", NULL);
    else if (job.state == JOB_FAILED || job.state == JOB_CANCELLED)
        job_retry(&job, now, "ops", NULL);
}

TEST(no_sequence_of_events_strands_a_job_or_overspends_it)
{
    for (int round = 0; round < 500; round++) {
        post(NULL, round % 2 * MINUTE_MS);
        for (int step = 0; step < 60; step++) {
            struct job before = job;

            take_random_step();

            /* Exactly one thing will happen next: a lease, a timer, or nothing as it has ended. */
            assert_true(job_state_is_final(job.state) != (job.is_due || job.wake_at != 0));
            assert_true(job_state_is_final(job.state) == (job.finished_at != 0));
            assert_in_range(job.attempt, 0, policy.max_attempts);
            assert_true(before.state != JOB_SUCCEEDED || job.state == JOB_SUCCEEDED);
            if (before.state == JOB_WAITING && job.state == JOB_RUNNING) {
                assert_true(job.token > before.token);
                assert_true(now.now_ms >= job.run_at);
                assert_true(job.expires_at == 0 || now.now_ms < job.expires_at);
            }
        }
    }
}

TEST(a_rate_is_reached_and_never_passed)
{
    for (int round = 0; round < 200; round++) {
        double per_second = (double)(1 + random_below(2000)) / 4;
        struct rate rate = rate_per_second(per_second, 0);
        int64_t clock_us = 0;
        int64_t started = 0;

        for (int64_t at_ms = START_MS; at_ms < START_MS + 20 * SECOND_MS;) {
            int64_t allowed = rate_allowance(rate, clock_us, at_ms);

            assert_true(allowed >= 1); /* the wait was long enough */
            clock_us = rate_spend(rate, clock_us, at_ms, allowed);
            started += allowed;
            assert_int_equal(rate_allowance(rate, clock_us, at_ms), 0);
            at_ms += rate_wait_ms(rate, clock_us, at_ms);
        }
        assert_in_range(started, per_second * 20 * 0.98, per_second * 20 + (double)rate.burst);
    }
}

static bool falls_back_after(enum error_class class, int64_t flags)
{
    post("{\"max_attempts\": 1}", 0);
    job.flags |= JOB_HAS_FALLBACK | flags;
    lease_when_due();
    job_check_fallback(&job, now);
    assert_int_equal(job.state, JOB_RUNNING);

    if (class == CLASS_NONE)
        job_succeed(&job, now);
    else
        job_fail(&job, now, (struct verdict){ .class = class, .error = "no" }, &policy);
    job_check_fallback(&job, now);
    return (job.flags & JOB_HAS_FALLEN_BACK) != 0;
}

TEST(a_job_falls_back_once_it_is_given_up_and_cannot_have_been_done)
{
    assert_true(falls_back_after(CLASS_PERMANENT, 0));
    assert_false(job_may_fall_back(&job, now));
    assert_true(falls_back_after(CLASS_UNKNOWN, 0));
    assert_true(falls_back_after(CLASS_TRANSIENT, JOB_IS_OVERDUE));

    assert_false(falls_back_after(CLASS_NONE, JOB_IS_OVERDUE));
    assert_false(falls_back_after(CLASS_UNKNOWN, JOB_IS_AT_MOST_ONCE | JOB_IS_OVERDUE));
    assert_false(falls_back_after(CLASS_PERMANENT, JOB_IS_WITHDRAWN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(the_default_policy_calls_four_times),
        RUN(the_last_wait_repeats_until_the_window_closes),
        RUN(what_the_other_side_did_not_take_up_spends_no_attempt),
        RUN(a_lone_job_finds_within_30_s_that_its_destination_is_back),
        RUN(exponential_waits_double_up_to_an_hour),
        RUN(jitter_only_lengthens_and_by_at_most_its_fraction),
        RUN(a_deadline_ends_the_retries),
        RUN(the_window_bars_retries_but_never_a_first_attempt),
        RUN(each_class_is_retried_or_final),
        RUN(being_throttled_again_and_again_slows_down),
        RUN(a_retry_by_hand_restarts_the_attempts_and_the_window),
        RUN(history_keeps_the_latest_attempts_within_its_size),
        RUN(no_sequence_of_events_strands_a_job_or_overspends_it),
        RUN(a_rate_is_reached_and_never_passed),
        RUN(a_job_falls_back_once_it_is_given_up_and_cannot_have_been_done),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
