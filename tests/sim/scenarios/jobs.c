/* The timers of jobs and queues, with their default lengths. */
#include "scenarios/scenario.h"
#include "world/disk.h"

static void a_failing_job_waits_5_30_and_120_seconds(void)
{
    static const int64_t waits_ms[] = { 5 * SECOND_MS, 30 * SECOND_MS, 120 * SECOND_MS };

    settings_add("retry: {jitter: 0}");
    serve();

    const char *path = post_job("q", "");
    struct lease lease = lease_one("q");

    for (size_t i = 0; i < COUNT_OF(waits_ms); i++) {
        int64_t failed_at_ms = lease_report(&lease, "fail", "").sent_at_ms;

        lease = lease_one("q");
        expect_now(failed_at_ms + waits_ms[i], "the retry");
    }
    lease_report(&lease, "fail", "");
    expect_at(get(path), "/state", "failed");
}

static void an_extended_lease_ends_that_long_from_its_extension(void)
{
    serve();
    post_job("q", "");

    struct lease lease = lease_one("q");

    sim_sleep_ms(50 * SECOND_MS);

    int64_t extended_at_ms = lease_report(&lease, "extend", ", 'lease': '1h'").sent_at_ms;

    lease_one("q");
    expect_now(extended_at_ms + HOUR_MS, "the second lease");
    expect_refusal(lease_report(&lease, "ack", ""), "lease_lost");
}

static void a_lease_does_not_end_while_a_full_disk_refuses_its_report(void)
{
    serve();
    post_job("q", "");

    struct lease lease = lease_one("q");

    disk_faults.is_full = true;
    sim_sleep_ms(5 * MINUTE_MS);
    expect_refusal(call_once("POST", TEXT("/v1/jobs/%" PRId64 "/ack", lease.id),
                             TEXT("{'token': '%s'}", lease.token)),
                   "unavailable");
    disk_faults.is_full = false;
    sim_sleep_ms(2 * SECOND_MS);
    expect_at(lease_report(&lease, "ack", "").body, "/state", "succeeded");
}

static void a_rate_spaces_the_leases_and_costs_no_attempt(void)
{
    settings_add_entry("queues", "{name: q, rate: 0.1, retry: {max_attempts: 1}}");
    serve();
    for (int i = 0; i < 20; i++)
        post_job("q", "");

    int64_t began_at_ms = sim_now_ms();

    for (int i = 0; i < 20; i++) {
        struct lease lease = lease_one("q");

        expect_now(began_at_ms + i * 10 * SECOND_MS, "a lease");
        expect_at(lease_report(&lease, "ack", "").body, "/state", "succeeded");
    }
}

static void a_rate_spaces_the_pushes(void)
{
    struct recorder *site = recorder_add("shop.example");

    settings_add_entry(
        "queues", "{name: q, url: \"http://shop.example\", rate: 0.1, retry: {max_attempts: 1}}");
    serve();
    for (int i = 0; i < 20; i++)
        post_job("q", "");
    for (size_t i = 1; i < 20; i++)
        expect_time(recorder_await(site, i),
                    recorder_await(site, 0) + (int64_t)i * 10 * SECOND_MS - 20, "a push");
    await_value("/v1/queues/q", "/counts/succeeded", "20", SECOND_MS);
}

static void a_queue_shows_the_age_of_its_oldest_due_job_and_alerts_at_15_minutes(void)
{
    serve();
    post_job("q", ", 'delay': '1d', 'priority': 0");

    const char *oldest = post_job("q", ", 'priority': 2000");

    sim_sleep_ms(14 * MINUTE_MS);
    post_job("q", ", 'priority': 1");
    EXPECT(int_at(get("/v1/queues/q"), "/oldest_due_age") == 14 * MINUTE_MS / SECOND_MS,
           "the age is wrong");
    expect_at(get("/v1/alerts"), "/items/0/type", "");

    sim_sleep_ms(90 * SECOND_MS);
    expect_at(get("/v1/alerts"), "/items/0/type", "backlog");
    post(TEXT("%s/cancel", oldest), NULL);
    sim_sleep_ms(20 * SECOND_MS);
    expect_at(get("/v1/alerts"), "/items/0/state", "resolved");
}

static void a_key_outlasts_its_job_until_its_own_retention(void)
{
    settings_add("retention: 1h\nkey_retention: 5h\nfailed_retention: 3h");
    serve();

    const char *cancelled = post_job("q", ", 'key': 'k'");

    post(TEXT("%s/cancel", cancelled), NULL);

    const char *failed = post_job("q", "");
    struct lease lease = lease_one("q");

    lease_report(&lease, "fail", ", 'class': 'permanent'");
    sim_sleep_ms(59 * MINUTE_MS);
    get(cancelled);
    sim_sleep_ms(3 * MINUTE_MS);
    expect_refusal(call("GET", cancelled, NULL), "not_found");
    get(failed);

    sim_sleep_ms(3 * HOUR_MS);
    expect_refusal(call("GET", failed, NULL), "not_found");
    EXPECT(text_is(post_job("q", ", 'key': 'k'"), cancelled), "the key is forgotten too soon");
    sim_sleep_ms(HOUR_MS);
    EXPECT(!text_is(post_job("q", ", 'key': 'k'"), cancelled), "the key is never forgotten");
    post("/v1/queues/unused/pause", NULL);
    EXPECT(call("DELETE", "/v1/queues/unused", NULL).fate == FATE_CONFIRMED,
           "an empty queue stays");
}

static void a_site_that_is_down_is_probed_for_a_day_and_then_its_jobs_fail(void)
{
    struct recorder *site = recorder_add("shop.example");

    settings_add_entry("queues", "{name: q, url: \"http://shop.example\"}");
    site->reply.status = 503;
    serve();
    for (int i = 0; i < 10; i++)
        post_job("q", "");

    sim_sleep_ms(23 * HOUR_MS);
    expect_at(get("/v1/queues/q"), "/counts/failed", "0");
    EXPECT(count_with(json_at(get("/v1/alerts"), "/items"), "/type", "endpoint_down") == 1,
           "there is not one alert");

    size_t probes = site->calls.count;

    EXPECT(probes > 23 * 300 && probes < 23 * 400, "the site has had %zu probes, not one in 10 s",
           probes);
    sim_sleep_ms(HOUR_MS + MINUTE_MS);
    expect_at(get("/v1/queues/q"), "/counts/failed", "10");
}

const struct scenario job_scenarios[] = {
    SCENARIO(a_failing_job_waits_5_30_and_120_seconds),
    SCENARIO(an_extended_lease_ends_that_long_from_its_extension),
    SCENARIO(a_lease_does_not_end_while_a_full_disk_refuses_its_report),
    SCENARIO(a_rate_spaces_the_leases_and_costs_no_attempt),
    SCENARIO(a_rate_spaces_the_pushes),
    SCENARIO(a_queue_shows_the_age_of_its_oldest_due_job_and_alerts_at_15_minutes),
    SCENARIO(a_key_outlasts_its_job_until_its_own_retention),
    SCENARIO(a_site_that_is_down_is_probed_for_a_day_and_then_its_jobs_fail),
    { 0 },
};
