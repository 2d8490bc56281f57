/* The timers of collectors, packets and parcels. */
#include "scenarios/scenario.h"
#include "world/disk.h"
#include "world/shop_db.h"

#define CALLS "/v1/collectors/calls"

static void post_records(int count)
{
    for (int i = 0; i < count; i++)
        post(CALLS "/records", TEXT("{'data': {'n': %d}}", i));
}

static void serve_with_collector(void)
{
    shop_db_run("CREATE TABLE calls (n INTEGER)");
    settings_add_entry("collectors", "{name: calls, sink: {url: \"sqlite:" SHOP_DB_FILE
                                     "\", table: calls, columns: {n: n}}}");
    serve();
}

static void expect_rows_at(int64_t at_ms, int64_t rows)
{
    sim_sleep_until_ms(at_ms);
    EXPECT(shop_db_run("SELECT COUNT(*) FROM calls") == rows,
           "the table does not have %" PRId64 " rows", rows);
}

static void full_groups_go_at_once_and_the_rest_after_30_minutes(void)
{
    serve_with_collector();
    post_records(120);
    expect_rows_at(2 * SECOND_MS, 100);
    expect_rows_at(30 * MINUTE_MS - SECOND_MS, 100);
    expect_rows_at(30 * MINUTE_MS + 2 * SECOND_MS, 120);
}

static void the_oldest_records_age_starts_the_flush_whatever_happens_since(void)
{
    serve_with_collector();
    post_records(1);
    sim_sleep_ms(20 * MINUTE_MS);
    machine_stop();
    serve();
    post_records(1);
    expect_rows_at(30 * MINUTE_MS - SECOND_MS, 0);
    expect_rows_at(30 * MINUTE_MS + SECOND_MS, 2);
}

static void a_sink_that_is_broken_keeps_its_records_and_alerts_until_it_is_mended(void)
{
    settings_add_entry(
        "collectors", "{name: calls, flush: {rows: 1}, sink: {url: \"sqlite:" SHOP_DB_FILE
                      "\", table: calls, on_duplicate: update, unique: [n],"
                      " columns: {n: n, at: at, day: day, rate: rate, done: done, extra: extra}}}");
    shop_db_run("CREATE TABLE other (n)");
    serve();
    for (int i = 0; i < 2; i++)
        post(CALLS "/records", "{'data': {'n': 1.0, 'at': '2027-03-01T10:00:00+08:00', 'day': "
                               "'2027-03-01', 'rate': 0.5, 'done': true, 'extra': [1]}}");
    sim_sleep_ms(HOUR_MS);
    expect_at(get("/v1/alerts?state=open"), "/items/0/type", "sink_failing");
    expect_at(get(CALLS), "/counts/buffered", "2");

    shop_db_run("CREATE TABLE calls (n INTEGER UNIQUE, at DATETIME, day DATE, rate REAL, done "
                "BOOLEAN, extra JSON)");
    expect_rows_at(sim_now_ms() + 5 * SECOND_MS + SLACK_MS, 1);
    expect_at(get(CALLS), "/counts/written", "2");
    expect_at(get("/v1/alerts?state=open"), "/items/0/type", "");
}

static void a_packet_that_expires_during_downtime_is_refunded_once(void)
{
    serve();
    put("/v1/packets/p",
        "{'sender': 'shop', 'amount': 1000, 'count': 10, 'split': 'equal', 'payout_queue': 'pay'}");
    post("/v1/packets/p/claims", "{'user': 'a'}");
    machine_crash(CRASH_POWER_CUT, "for two days");
    sim_sleep_ms(2 * DAY_MS);
    serve();

    expect_refusal(call("POST", "/v1/packets/p/claims", "{'user': 'b'}"), "expired");
    post("/v1/packets/p/close", NULL);
    expect_at(post("/v1/packets/p/claims", "{'user': 'a'}"), "/amount", "100");

    struct slice payouts = json_at(post("/v1/queues/pay/leases", "{'max': 10}"), "/items");

    EXPECT(json_count(payouts) == 2 && count_with(payouts, "/payload/amount", "900") == 1,
           "the payouts are %s", shown(payouts));
}

static void an_address_may_ask_three_times_in_any_five_seconds(void)
{
    const char *body = "{'user': 'a', 'ip': '203.0.113.7'}";

    serve();
    put("/v1/packets/p", "{'sender': 'shop', 'amount': 10, 'count': 2}");

    int64_t began_at_ms = sim_now_ms();

    for (int i = 0; i < 3; i++) {
        post("/v1/packets/p/claims", body);
        sim_sleep_ms(SECOND_MS);
    }
    expect_refusal(call("POST", "/v1/packets/p/claims", body), "rate_limited");
    sim_sleep_until_ms(began_at_ms + 5 * SECOND_MS + 100);
    post("/v1/packets/p/claims", body);
    expect_refusal(call("POST", "/v1/packets/p/claims", body), "rate_limited");
}

static void an_audit_misses_a_claim_in_the_wallet_only_after_ten_minutes(void)
{
    shop_db_run(
        "CREATE TABLE wallet (packet, user, amount); INSERT INTO wallet VALUES ('p', 'a', 5)");
    settings_add("audit: {every: 0, claims: [{url: \"sqlite:" SHOP_DB_FILE
                 "\", query: \"SELECT user, amount FROM wallet WHERE packet = ?\"}]}");
    serve();
    put("/v1/packets/p", "{'sender': 'shop', 'amount': 10, 'count': 2, 'split': 'equal'}");
    post("/v1/packets/p/claims", "{'user': 'a'}");
    post("/v1/packets/p/claims", "{'user': 'b'}");

    sim_sleep_ms(9 * MINUTE_MS);
    expect_at(post("/v1/audits", NULL), "/ok", "true");
    sim_sleep_ms(2 * MINUTE_MS);
    expect_at(post("/v1/audits", NULL), "/findings/0/type", "shop_differs");

    shop_db_run("INSERT INTO wallet VALUES ('p', 'b', 6), ('p', 'a', 5), ('p', 'c', 1)");
    expect_at(post("/v1/audits", NULL), "/finding_count", "3");
}

static void the_hourly_audit_finds_an_edit_of_the_store(void)
{
    serve();
    put("/v1/packets/p", "{'sender': 'shop', 'amount': 10, 'count': 2, 'payout_queue': 'pay'}");
    post("/v1/packets/p/claims", "{'user': 'a'}");
    machine_stop();
    sql_on(STORE_FILE,
           "UPDATE bida_claims SET amount = amount + 1; DELETE FROM bida_jobs WHERE queue = 'pay'");
    serve();

    sim_sleep_ms(55 * MINUTE_MS);
    expect_at(get("/v1/alerts?type=audit_findings"), "/items/0/state", "");
    sim_sleep_ms(10 * MINUTE_MS);
    expect_at(get("/v1/alerts?type=audit_findings"), "/items/0/state", "open");

    struct slice findings = json_at(get("/v1/audits"), "/items/0/findings");

    EXPECT(count_with(findings, "/type", "claim") > 0 &&
               count_with(findings, "/type", "queue_counts") > 0,
           "the findings are %s", shown(findings));
}

static void a_parcel_is_silent_after_three_days(void)
{
    settings_add("alert_thresholds: {check_every: 10m}");
    serve();
    post("/v1/parcels/sf/N1/events", "{'code': '50'}");
    sim_sleep_ms(3 * DAY_MS - MINUTE_MS);
    expect_at(get("/v1/parcels/sf/N1"), "/silent", "false");
    sim_sleep_ms(12 * MINUTE_MS);
    expect_at(get("/v1/parcels/sf/N1"), "/silent", "true");
    expect_at(get("/v1/alerts"), "/items/0/type", "silent_parcels");
}

static void a_parcels_retention_runs_from_its_last_event(void)
{
    settings_add("tracking: {retention: 1h}");
    serve();
    for (int i = 0; i < 5; i++) {
        post("/v1/parcels/sf/N1/events", TEXT("{'code': '50', 'location': 'Depot %d'}", i));
        sim_sleep_ms(59 * MINUTE_MS);
    }
    EXPECT(json_count(json_at(get("/v1/parcels/sf/N1"), "/events")) == 5,
           "the parcel was deleted meanwhile");
    sim_sleep_ms(2 * MINUTE_MS);
    expect_refusal(call("GET", "/v1/parcels/sf/N1", NULL), "not_found");
}

const struct scenario feature_scenarios[] = {
    SCENARIO(full_groups_go_at_once_and_the_rest_after_30_minutes),
    SCENARIO(the_oldest_records_age_starts_the_flush_whatever_happens_since),
    SCENARIO(a_sink_that_is_broken_keeps_its_records_and_alerts_until_it_is_mended),
    SCENARIO(a_packet_that_expires_during_downtime_is_refunded_once),
    SCENARIO(an_address_may_ask_three_times_in_any_five_seconds),
    SCENARIO(an_audit_misses_a_claim_in_the_wallet_only_after_ten_minutes),
    SCENARIO(the_hourly_audit_finds_an_edit_of_the_store),
    SCENARIO(a_parcel_is_silent_after_three_days),
    SCENARIO(a_parcels_retention_runs_from_its_last_event),
    { 0 },
};
