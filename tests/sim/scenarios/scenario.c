#include "scenarios/scenario.h"

extern const struct scenario date_scenarios[];
extern const struct scenario job_scenarios[];
extern const struct scenario ordering_scenarios[];
extern const struct scenario message_scenarios[];
extern const struct scenario feature_scenarios[];
extern const struct scenario store_scenarios[];
extern const struct scenario checkpoint_scenarios[];

const struct scenario *const scenario_tables[] = {
    date_scenarios,    job_scenarios,   ordering_scenarios,   message_scenarios,
    feature_scenarios, store_scenarios, checkpoint_scenarios, NULL,
};

void serve(void)
{
    machine_start();
    EXPECT(machine.state == MACHINE_SERVING, "the server does not start");
}

void expect_time(int64_t actual_ms, int64_t expected_ms, const char *what)
{
    /* Each clock rounds down to a millisecond by itself. */
    EXPECT(actual_ms >= expected_ms - 2 && actual_ms <= expected_ms + SLACK_MS,
           "%s is off by %" PRId64 " ms", what, actual_ms - expected_ms);
}

void expect_now(int64_t expected_ms, const char *what)
{
    expect_time(sim_now_ms(), expected_ms, what);
}

void expect_at(struct slice json, const char *pointer, const char *expected)
{
    EXPECT(is_at(json, pointer, expected), "%s is not \"%s\" in %s", pointer, expected,
           shown(json));
}

void expect_refusal(struct answer answer, const char *code)
{
    expect_at(answer.body, "/code", code);
}

int64_t await_value(const char *path, const char *pointer, const char *value, int64_t every_ms)
{
    for (int polls = 0; !is_at(call("GET", path, NULL).body, pointer, value); polls++) {
        EXPECT(polls < 5000, "%s of %s does not become \"%s\"", pointer, path, value);
        sim_sleep_ms(every_ms);
    }
    return sim_now_ms();
}

struct lease lease_one(const char *queue)
{
    for (int64_t give_up_at_ms = sim_now_ms() + 3 * DAY_MS; sim_now_ms() < give_up_at_ms;) {
        struct slice job = json_at(
            post(TEXT("/v1/queues/%s/leases", queue), "{'wait': 60, 'lease': 60}"), "/items/0");

        if (job.data != NULL)
            return (struct lease){ .job = job,
                                   .id = int_at(job, "/id"),
                                   .token = text_at(job, "/token") };
    }
    violation("the queue %s gives no job", queue);
}

const char *post_job(const char *queue, const char *fields)
{
    return TEXT(
        "/v1/jobs/%s",
        text_at(post(TEXT("/v1/queues/%s/jobs", queue), TEXT("{'payload': 1%s}", fields)), "/id"));
}

const char *send_sms(const char *fields)
{
    return TEXT(
        "/v1/messages/%s",
        text_at(post("/v1/messages", TEXT("{'to': '" PHONE "', 'text': 'Hello'%s}", fields)),
                "/id"));
}

static void record(struct peer *peer, const struct peer_request *request)
{
    struct recorded_call *recorded = NEW(recorded_call);

    *recorded = (struct recorded_call){ sim_now_ms(), *request };
    list_append(&((struct recorder *)peer)->calls, recorded);
    fiber_wake_all(peer);
}

static struct peer_reply reply(struct peer *peer, const struct peer_request *request)
{
    (void)request;
    return ((struct recorder *)peer)->reply;
}

struct recorder *recorder_add(const char *host)
{
    struct recorder *recorder = NEW(recorder);

    recorder->peer = (struct peer){ .host = host, .on_start = record, .handle = reply };
    recorder->reply.status = 200;
    recorder->calls = list_in(run_arena());
    network_add(&recorder->peer);
    return recorder;
}

struct recorder *gateway_add(const char *settings)
{
    settings_add_entry("providers", "{name: main, type: http, url: \"http://gateway.example\"%s}",
                       settings);
    return recorder_add("gateway.example");
}

int64_t recorder_await(const struct recorder *recorder, size_t index)
{
    while (recorder->calls.count <= index)
        EXPECT(fiber_wait(recorder, sim_now_us() + 3 * DAY_MS * US_PER_MS), "%s gets no call %zu",
               recorder->peer.host, index);
    return ((const struct recorded_call *)list_at(&recorder->calls, index))->at_ms;
}
