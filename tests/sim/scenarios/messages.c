/* The timers of messages, with their default lengths. */
#include "scenarios/scenario.h"
#include "world/disk.h"
#include "world/shop_db.h"

#define EMPTY_LIST "{'Code': 'OK', 'SmsSendDetailDTOs': {'SmsSendDetailDTO': []}}"

static void a_gateway_that_always_fails_is_called_four_times(void)
{
    static const int64_t waits_ms[] = { 5 * SECOND_MS, 30 * SECOND_MS, 120 * SECOND_MS };
    struct recorder *gateway = gateway_add("");

    settings_add("retry: {jitter: 0}");
    gateway->reply.status = 500;
    serve();

    const char *path = send_sms("");

    for (size_t i = 0; i < COUNT_OF(waits_ms); i++)
        expect_time(recorder_await(gateway, i + 1), recorder_await(gateway, i) + waits_ms[i],
                    "a retry");
    sim_sleep_ms(HOUR_MS);
    expect_at(get(path), "/state", "failed");
    EXPECT(gateway->calls.count == 4, "the gateway has had %zu calls", gateway->calls.count);
}

static void promotions_alone_wait_for_the_end_of_quiet_hours(void)
{
    struct recorder *gateway = gateway_add("");

    /* It is 20:00 in Shanghai. */
    settings_add(
        "messages: {quiet_hours: {from: \"21:00\", to: \"08:00\", timezone: Asia/Shanghai}}");
    serve();
    send_sms(", 'kind': 'promotion'");
    expect_time(recorder_await(gateway, 0), 0, "a promotion before the quiet hours");

    sim_sleep_until_ms(HOUR_MS);
    send_sms(", 'kind': 'promotion'");
    send_sms("");
    expect_time(recorder_await(gateway, 1), HOUR_MS, "the notice");
    expect_time(recorder_await(gateway, 2), 12 * HOUR_MS, "the promotion");
}

static void a_cap_slides_with_its_oldest_message(void)
{
    const char *body = "{'to': '" PHONE "', 'text': 'Hello'}";

    gateway_add("");
    settings_add("messages: {caps: [{max: 2, per: 1d}]}");
    serve();
    send_sms("");
    sim_sleep_until_ms(6 * HOUR_MS);
    send_sms("");

    sim_sleep_until_ms(DAY_MS - SECOND_MS);
    expect_refusal(call("POST", "/v1/messages", body), "recipient_capped");
    sim_sleep_until_ms(DAY_MS + SECOND_MS);
    send_sms("");
    expect_refusal(call("POST", "/v1/messages", body), "recipient_capped");
}

static void a_code_expires_after_five_minutes_of_an_outage(void)
{
    gateway_add("")->peer.outage = OUTAGE_REFUSING;
    serve();

    const char *path = send_sms(", 'kind': 'code'");

    sim_sleep_ms(4 * MINUTE_MS);
    expect_at(get(path), "/state", "queued");
    sim_sleep_ms(MINUTE_MS + SLACK_MS);
    expect_at(get(path), "/state", "expired");
    expect_at(get(path), "/text", "");
}

static void a_provider_is_held_to_its_rate_and_a_code_still_goes_first(void)
{
    struct recorder *gateway = gateway_add(", rate: 0.1");

    serve();
    for (int i = 0; i < 10; i++)
        send_sms("");

    const char *code = send_sms(", 'kind': 'code'");

    for (size_t i = 1; i <= 10; i++)
        expect_time(recorder_await(gateway, i),
                    recorder_await(gateway, 0) + (int64_t)i * 10 * SECOND_MS - 20, "a send");

    const struct recorded_call *second = list_at(&gateway->calls, 1);

    expect_at(second->request.body, "/id", text_at(get(code), "/id"));
}

static void a_provider_without_credit_is_tried_every_five_minutes(void)
{
    struct recorder *gateway = gateway_add("");

    gateway->reply.status = 402;
    serve();

    const char *path = send_sms("");

    expect_time(recorder_await(gateway, 1), recorder_await(gateway, 0) + 5 * MINUTE_MS,
                "the first probe");
    sim_sleep_ms(MINUTE_MS);
    gateway->reply.status = 200;
    expect_time(recorder_await(gateway, 2), recorder_await(gateway, 1) + 5 * MINUTE_MS,
                "the second probe");
    sim_sleep_ms(SLACK_MS);
    expect_at(get(path), "/state", "sent");
    expect_at(get("/v1/alerts?type=provider_paused"), "/items/0/state", "resolved");
}

/* It never answers a send, and answers each question with `reply`. */
static struct peer_reply answer_only_questions(struct peer *peer,
                                               const struct peer_request *request)
{
    return strstr(request->url, "OutId=") != NULL ? (struct peer_reply){ 0 }
                                                  : ((struct recorder *)peer)->reply;
}

static struct recorder *serve_with_aliyun(const char *list)
{
    struct recorder *aliyun = recorder_add("aliyun.example");

    aliyun->peer.handle = answer_only_questions;
    aliyun->reply.body = list;
    settings_add_entry("providers", "{type: aliyun, access_key_id: i, access_key_secret: s, "
                                    "sign_name: Shop, url: \"http://aliyun.example\"}");
    serve();
    put("/v1/templates/t", "{'text': 'Hello', 'providers': {'aliyun': {'id': 'SMS_1'}}}");
    return aliyun;
}

static const char *send_by_template(const char *on_unknown)
{
    struct slice sent =
        post("/v1/messages",
             TEXT("{'to': '" PHONE "', 'template': 't', 'on_unknown': '%s'}", on_unknown));

    return TEXT("/v1/messages/%s", text_at(sent, "/id"));
}

static void a_vendor_that_gives_no_list_is_asked_five_times_in_an_hour(void)
{
    static const int64_t times_ms[] = { 3 * SECOND_MS, 30 * SECOND_MS, 2 * MINUTE_MS,
                                        10 * MINUTE_MS, HOUR_MS };
    struct recorder *aliyun = serve_with_aliyun("{'Code': 'isp.SYSTEM_ERROR'}");
    const char *path = send_by_template("hold");
    int64_t timed_out_at_ms = recorder_await(aliyun, 0) + 10 * SECOND_MS;

    for (size_t i = 0; i < COUNT_OF(times_ms); i++) {
        expect_time(recorder_await(aliyun, i + 1), timed_out_at_ms + times_ms[i], "a question");
        machine_step_date(HOUR_MS);
    }
    sim_sleep_ms(5 * HOUR_MS);
    expect_at(get(path), "/state", "unknown");
    EXPECT(aliyun->calls.count == 6, "the vendor has had %zu calls", aliyun->calls.count);
}

static void a_held_sms_is_sent_again_after_the_third_list_that_lacks_it(void)
{
    struct recorder *aliyun = serve_with_aliyun(EMPTY_LIST);

    send_by_template("hold");
    expect_time(recorder_await(aliyun, 4), recorder_await(aliyun, 3), "the second send");

    const struct recorded_call *fifth = list_at(&aliyun->calls, 4);

    EXPECT(strstr(fifth->request.url, "OutId=") != NULL, "the fifth call is no send");
}

static void set_questions_paused(bool is_paused)
{
    machine_stop();
    sql_on(STORE_FILE,
           TEXT("UPDATE bida_queues SET is_paused = %d WHERE name = '@inquiries'", is_paused));
    serve();
}

static void a_resend_waits_for_its_question_however_long_that_is_queued(void)
{
    struct recorder *aliyun = serve_with_aliyun(NULL);

    set_questions_paused(true);

    const char *path = send_by_template("retry");

    aliyun->reply.body = TEXT("{'Code': 'OK', 'SmsSendDetailDTOs': {'SmsSendDetailDTO': [{'OutId': "
                              "'%s', 'SendStatus': 1}]}}",
                              text_at(get(path), "/id"));
    sim_sleep_ms(3 * HOUR_MS);
    expect_at(get(path), "/state", "queued");

    set_questions_paused(false);
    await_value(path, "/state", "sent", SECOND_MS);
    EXPECT(aliyun->calls.count == 2, "the vendor has had %zu calls", aliyun->calls.count);
}

const struct scenario message_scenarios[] = {
    SCENARIO(a_gateway_that_always_fails_is_called_four_times),
    SCENARIO(promotions_alone_wait_for_the_end_of_quiet_hours),
    SCENARIO(a_cap_slides_with_its_oldest_message),
    SCENARIO(a_code_expires_after_five_minutes_of_an_outage),
    SCENARIO(a_provider_is_held_to_its_rate_and_a_code_still_goes_first),
    SCENARIO(a_provider_without_credit_is_tried_every_five_minutes),
    SCENARIO(a_vendor_that_gives_no_list_is_asked_five_times_in_an_hour),
    SCENARIO(a_held_sms_is_sent_again_after_the_third_list_that_lacks_it),
    SCENARIO(a_resend_waits_for_its_question_however_long_that_is_queued),
    { 0 },
};
