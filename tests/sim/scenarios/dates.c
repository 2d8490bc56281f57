/* A length of time lasts that long whatever the date does. Only a date follows the calendar. */
#include "scenarios/scenario.h"

/* An idle server notices a step within this time. */
#define NOTICING_MS (10 * SECOND_MS)

static void a_lease_lasts_its_length_when_the_date_steps_forward(void)
{
    serve();
    post_job("q", "");
    lease_one("q");

    int64_t leased_at_ms = sim_now_ms();

    machine_step_date(HOUR_MS);
    lease_one("q");
    expect_now(leased_at_ms + MINUTE_MS - 20, "the second lease");
}

static void a_delay_lasts_its_length_when_the_date_steps_back(void)
{
    serve();

    int64_t posted_at_ms = sim_now_ms();

    post_job("q", ", 'delay': 2");
    machine_step_date(-HOUR_MS);
    lease_one("q");
    expect_now(posted_at_ms + 2 * SECOND_MS, "the lease");
}

static const char *run_at(int64_t date_ms)
{
    return TEXT(", 'run_at': '%s'", date_text(date_ms));
}

static void run_at_follows_the_date_both_ways(void)
{
    static const int64_t steps_ms[] = { HOUR_MS, -3 * HOUR_MS };

    serve();
    for (size_t i = 0; i < COUNT_OF(steps_ms); i++) {
        int64_t date_ms = machine_date_ms() + 2 * HOUR_MS;
        const char *path = post_job("q", run_at(date_ms));

        machine_step_date(steps_ms[i]);
        sim_sleep_ms(NOTICING_MS + SLACK_MS);
        expect_time(date_at(get(path), "/run_at"), date_ms, "the run_at that is shown");

        struct lease lease = lease_one("q");

        expect_time(machine_date_ms(), date_ms, "the date of the lease");
        lease_report(&lease, "ack", "");
    }
}

static void a_run_at_that_is_posted_just_after_a_step_is_right(void)
{
    serve();
    machine_step_date(-HOUR_MS);

    int64_t date_ms = machine_date_ms() + 10 * MINUTE_MS;

    post_job("q", run_at(date_ms));
    lease_one("q");
    expect_time(machine_date_ms(), date_ms, "the date of the lease");
}

/* These are more than the timers take in one commit. */
static void post_thousands_for(int64_t date_ms)
{
    struct buf jobs = buf_in(run_arena());

    for (int i = 0; i < 2500; i++)
        buf_printf(&jobs, "%c{'payload': 1%s}", i == 0 ? '[' : ',', run_at(date_ms));
    post("/v1/queues/q/jobs", TEXT("%s]", buf_text(&jobs)));
}

static void a_step_past_thousands_of_dates_makes_them_all_due(void)
{
    serve();
    post_thousands_for(machine_date_ms() + HOUR_MS);
    machine_step_date(DAY_MS);
    sim_sleep_ms(NOTICING_MS + SECOND_MS);

    int64_t leased = 0;

    for (int i = 0; i < 3; i++)
        leased +=
            (int64_t)json_count(json_at(post("/v1/queues/q/leases", "{'max': 1000}"), "/items"));
    EXPECT(leased == 2500, "only %" PRId64 " jobs are due", leased);
}

static void a_cancelled_job_keeps_its_date_for_a_retry(void)
{
    serve();

    int64_t date_ms = machine_date_ms() + HOUR_MS;
    const char *path = post_job("q", run_at(date_ms));

    post(TEXT("%s/cancel", path), NULL);
    machine_step_date(-HOUR_MS);
    sim_sleep_ms(MINUTE_MS);
    post(TEXT("%s/retry", path), NULL);
    lease_one("q");
    expect_time(machine_date_ms(), date_ms, "the date of the lease");
}

static void a_packet_opens_by_the_date_and_then_lives_its_length(void)
{
    int64_t date_ms = machine_date_ms() + 5 * MINUTE_MS;
    const char *terms =
        TEXT("{'sender': 's', 'amount': 9, 'count': 3, 'expires_in': '10m', 'opens_at': '%s'}",
             date_text(date_ms));

    serve();
    put("/v1/packets/p", terms);
    machine_step_date(-HOUR_MS);
    sim_sleep_ms(date_ms - machine_date_ms() - SLACK_MS);
    expect_refusal(call("POST", "/v1/packets/p/claims", "{'user': 'a'}"), "not_open");
    put("/v1/packets/p", terms);
    sim_sleep_ms(SLACK_MS);
    post("/v1/packets/p/claims", "{'user': 'a'}");

    machine_step_date(DAY_MS);
    sim_sleep_ms(10 * MINUTE_MS - SECOND_MS);
    post("/v1/packets/p/claims", "{'user': 'b'}");
    sim_sleep_ms(SECOND_MS + SLACK_MS);
    expect_at(get("/v1/packets/p"), "/state", "expired");
}

static void a_record_shows_the_date_as_it_was(void)
{
    serve();

    const char *before = post_job("q", "");
    int64_t date_ms = date_at(get(before), "/created_at");

    sim_sleep_ms(SECOND_MS);
    machine_step_date(DAY_MS);
    sim_sleep_ms(NOTICING_MS + SLACK_MS);

    int64_t later_date_ms = machine_date_ms();
    const char *after = post_job("q", "");

    machine_stop();
    serve();
    EXPECT(date_at(get(before), "/created_at") == date_ms, "an old record's date has changed");
    expect_time(date_at(get(after), "/created_at"), later_date_ms, "a new record's date");
}

static void a_step_of_a_year_deletes_no_work_and_no_key(void)
{
    serve();

    const char *path = post_job("q", ", 'key': 'k'");

    post(TEXT("%s/cancel", path), NULL);
    machine_step_date(YEAR_MS);
    sim_sleep_ms(HOUR_MS);
    EXPECT(text_is(post_job("q", ", 'key': 'k'"), path), "the key is forgotten");
    expect_at(get(path), "/state", "cancelled");
}

static void a_step_while_the_server_is_stopped_changes_no_length(void)
{
    serve();

    int64_t posted_at_ms = sim_now_ms();

    post_job("q", ", 'delay': '30m'");
    machine_stop();
    machine_step_date(HOUR_MS);
    sim_sleep_ms(MINUTE_MS);
    serve();
    lease_one("q");
    expect_now(posted_at_ms + 30 * MINUTE_MS, "the lease");
}

static void a_step_back_while_the_server_is_stopped_holds_every_dated_job(void)
{
    serve();
    post_thousands_for(machine_date_ms() + MINUTE_MS);
    machine_stop();
    machine_step_date(-HOUR_MS);
    sim_sleep_ms(2 * MINUTE_MS);
    serve();

    struct slice leased = json_at(post("/v1/queues/q/leases", "{'wait': 60}"), "/items");

    EXPECT(json_count(leased) == 0, "a job runs an hour before its date");
}

static void a_machine_that_boots_with_an_old_date_goes_on_from_where_it_was(void)
{
    serve();

    int64_t posted_at_ms = sim_now_ms();

    post_job("q", ", 'delay': '30m'");
    sim_sleep_ms(10 * MINUTE_MS);
    machine_crash(CRASH_POWER_CUT, "its clock has no battery");
    machine_step_date(-20 * YEAR_MS);
    serve();
    machine_step_date(20 * YEAR_MS);
    lease_one("q");

    /* The store saves its time once a minute. */
    int64_t late_ms = sim_now_ms() - posted_at_ms - 30 * MINUTE_MS;

    EXPECT(late_ms >= 0 && late_ms < MINUTE_MS + NOTICING_MS, "the job is late by %" PRId64 " ms",
           late_ms);
}

static void hundreds_of_steps_change_no_length(void)
{
    serve();

    int64_t posted_at_ms = sim_now_ms();

    post_job("q", ", 'delay': '1h'");
    for (int i = 0; i < 200; i++) {
        machine_step_date(i % 2 == 0 ? HOUR_MS : -MINUTE_MS);
        sim_sleep_ms(NOTICING_MS + SLACK_MS);
    }
    lease_one("q");
    expect_now(posted_at_ms + HOUR_MS, "the lease");
}

static void a_step_does_not_revive_what_has_expired_during_downtime(void)
{
    struct recorder *gateway = gateway_add("");
    int64_t date_ms = machine_date_ms() + 5 * MINUTE_MS;

    serve();

    const char *path = send_sms(TEXT(", 'ttl': '10m'%s", run_at(date_ms)));

    put("/v1/packets/p",
        TEXT("{'sender': 's', 'amount': 9, 'count': 3, 'expires_in': '10m', 'opens_at': '%s'}",
             date_text(date_ms)));
    machine_stop();
    sim_sleep_ms(DAY_MS);
    machine_step_date(2 * SECOND_MS);
    serve();
    sim_sleep_ms(MINUTE_MS);
    expect_at(get(path), "/state", "expired");
    expect_at(get("/v1/packets/p"), "/state", "expired");
    EXPECT(gateway->calls.count == 0, "an expired text is sent");
}

static void expect_failures_since(const char *since, const char *count)
{
    expect_at(post("/v1/queues/q/retry", TEXT("{'dry_run': true, 'since': '%s'}", since)), "/count",
              count);
}

static void since_finds_the_same_failures_through_a_step_and_its_correction(void)
{
    const char *before = date_text(machine_date_ms());

    serve();
    post_job("q", "");

    struct lease lease = lease_one("q");

    lease_report(&lease, "fail", ", 'class': 'permanent'");
    sim_sleep_ms(HOUR_MS);
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        machine_step_date(sign * DAY_MS);
        expect_failures_since("10m", "0");
        sim_sleep_ms(MINUTE_MS);
        expect_failures_since("2h", "1");
        expect_failures_since(before, "1");
    }
}

/* A backup knows nothing of later steps, so only the date can tell it which ids are new. */
static void ids_do_not_stay_ahead_of_the_date(void)
{
    serve();
    machine_step_date(-HOUR_MS);
    sim_sleep_ms(DAY_MS);

    int64_t id = int_at(get(post_job("q", "")), "/id");

    EXPECT(id <= machine_date_us(), "a restored store could give out the id %" PRId64 " again", id);
}

const struct scenario date_scenarios[] = {
    SCENARIO(a_step_does_not_revive_what_has_expired_during_downtime),
    SCENARIO(since_finds_the_same_failures_through_a_step_and_its_correction),
    SCENARIO(ids_do_not_stay_ahead_of_the_date),
    SCENARIO(a_lease_lasts_its_length_when_the_date_steps_forward),
    SCENARIO(a_delay_lasts_its_length_when_the_date_steps_back),
    SCENARIO(run_at_follows_the_date_both_ways),
    SCENARIO(a_run_at_that_is_posted_just_after_a_step_is_right),
    SCENARIO(a_step_past_thousands_of_dates_makes_them_all_due),
    SCENARIO(a_cancelled_job_keeps_its_date_for_a_retry),
    SCENARIO(a_packet_opens_by_the_date_and_then_lives_its_length),
    SCENARIO(a_record_shows_the_date_as_it_was),
    SCENARIO(a_step_of_a_year_deletes_no_work_and_no_key),
    SCENARIO(a_step_while_the_server_is_stopped_changes_no_length),
    SCENARIO(a_step_back_while_the_server_is_stopped_holds_every_dated_job),
    SCENARIO(a_machine_that_boots_with_an_old_date_goes_on_from_where_it_was),
    SCENARIO(hundreds_of_steps_change_no_length),
    { 0 },
};
