/* The timers of debouncing, steps and schedules. */
#include "scenarios/scenario.h"

#define SCHEDULE "/v1/schedules/s"

static void a_post_every_5_seconds_is_debounced_for_100(void)
{
    serve();

    int64_t first_at_ms = sim_now_ms();

    for (int i = 0; i < 20; i++) {
        post_job("q", ", 'unique': 'u', 'debounce': '10s'");
        sim_sleep_ms(i < 19 ? 5 * SECOND_MS : 0);
    }
    lease_one("q");
    expect_now(first_at_ms + 100 * SECOND_MS, "the first lease");
    expect_at(get("/v1/queues/q"), "/counts/waiting", "0");
}

static void a_job_that_has_waited_days_in_its_group_has_all_its_attempts(void)
{
    serve();
    post_job("q", ", 'group': 'g'");
    post_job("q", ", 'group': 'g'");

    struct lease lease = lease_one("q");

    lease_report(&lease, "fail", ", 'class': 'permanent'");
    sim_sleep_ms(2 * DAY_MS);
    post(TEXT("/v1/jobs/%" PRId64 "/cancel", lease.id), NULL);
    lease = lease_one("q");
    expect_at(lease_report(&lease, "fail", "").body, "/state", "waiting");
}

static void the_delay_and_the_ttl_of_a_step_start_when_its_parents_succeed(void)
{
    struct recorder *gateway = gateway_add("");

    serve();
    post("/v1/batches",
         "{'queue': 'q', 'jobs': [{'step': 'a', 'payload': 1}], 'messages': [{'after': 'a',"
         " 'to': '" PHONE "', 'text': 'x', 'delay': '10m', 'ttl': '1m'}]}");
    sim_sleep_ms(HOUR_MS);

    struct lease lease = lease_one("q");
    int64_t acked_at_ms = lease_report(&lease, "ack", "").sent_at_ms;

    expect_time(recorder_await(gateway, 0), acked_at_ms + 10 * MINUTE_MS, "the send");
}

/* Acks the runs that can be had at once, one at a time, and returns how many. */
static int64_t take_runs(const char *queue)
{
    for (int64_t count = 0;; count++) {
        struct slice items =
            json_at(post(TEXT("/v1/queues/%s/leases", queue), "{'max': 9, 'wait': 1}"), "/items");
        struct lease lease = { .id = int_at(items, "/0/id"), .token = text_at(items, "/0/token") };

        EXPECT(json_count(items) <= 1, "runs overlap");
        if (json_count(items) == 0)
            return count;
        lease_report(&lease, "ack", "");
    }
}

static void three_missed_runs_make_one_job_or_three_or_none(void)
{
    static const char *const rules[] = { "skip", "once", "all" };
    static const int64_t job_counts[] = { 0, 1, 3 };

    serve();
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        put(TEXT("/v1/schedules/%s", rules[i]),
            TEXT("{'cron': '@hourly', 'timezone': 'UTC', 'queue': '%s', 'missed': '%s'}", rules[i],
                 rules[i]));
    machine_stop();
    sim_sleep_ms(3 * HOUR_MS + 20 * SECOND_MS);
    serve();
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        EXPECT(take_runs(rules[i]) == job_counts[i], "%s makes a wrong number of jobs", rules[i]);

    expect_at(get("/v1/schedules/skip"), "/history/0/until", "2027-03-01T15:00:00.000Z");
    expect_at(get("/v1/schedules/once"), "/history/0/until", "2027-03-01T14:00:00.000Z");
    expect_at(get("/v1/schedules/once"), "/last_run/scheduled_for", "2027-03-01T15:00:00.000Z");
}

static void expect_run_at(const char *date)
{
    struct lease lease = lease_one("q");

    expect_at(lease.job, "/scheduled_for", date);
    expect_time(machine_date_ms(), date_at(lease.job, "/scheduled_for"), "the run");
    lease_report(&lease, "ack", "");
}

static void a_run_is_not_repeated_after_a_small_step_back_or_lost_after_a_large_one(void)
{
    serve();
    put(SCHEDULE, "{'cron': '30 13 * * *', 'timezone': 'Europe/Berlin', 'queue': 'q'}");
    expect_run_at("2027-03-01T12:30:00.000Z");
    machine_step_date(-HOUR_MS);
    expect_run_at("2027-03-02T12:30:00.000Z");

    machine_step_date(YEAR_MS + HOUR_MS);
    sim_sleep_ms(MINUTE_MS);
    EXPECT(take_runs("q") == 1, "a step of a year makes more runs than one");
    machine_step_date(-YEAR_MS);
    expect_run_at("2027-03-03T12:30:00.000Z");
}

static void an_interval_ignores_the_date(void)
{
    serve();

    int64_t saved_at_ms = sim_now_ms();

    put(SCHEDULE, "{'every': '1h', 'queue': 'q'}");
    machine_step_date(DAY_MS);
    lease_one("q");
    expect_now(saved_at_ms + HOUR_MS, "the run");
}

const struct scenario ordering_scenarios[] = {
    SCENARIO(a_post_every_5_seconds_is_debounced_for_100),
    SCENARIO(a_job_that_has_waited_days_in_its_group_has_all_its_attempts),
    SCENARIO(the_delay_and_the_ttl_of_a_step_start_when_its_parents_succeed),
    SCENARIO(three_missed_runs_make_one_job_or_three_or_none),
    SCENARIO(a_run_is_not_repeated_after_a_small_step_back_or_lost_after_a_large_one),
    SCENARIO(an_interval_ignores_the_date),
    { 0 },
};
