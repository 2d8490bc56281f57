#include "workloads/workload.h"

#define LONGEST_PAUSE_MS (20 * MINUTE_MS)

struct plan plan;

int64_t plan_busy_time(void)
{
    return plan.burst_times_ms[random_below(plan.burst_count)] + random_scale(1, 20 * SECOND_MS);
}

struct story {
    void (*tell)(void *record);
    void *record;
};

static void run_story(void *context)
{
    const struct story *story = context;

    sim_sleep_until_ms(plan_busy_time());
    machine_await(MACHINE_SERVING);
    story->tell(story->record);
}

void story_start(const char *name, void (*tell)(void *record), void *record)
{
    struct story *story = NEW(story);

    *story = (struct story){ tell, record };
    fiber_start(FIBER_OF_STORY, name, run_story, story);
}

void wait_longer(int64_t *pause_ms)
{
    *pause_ms = *pause_ms == 0 ? random_scale(20, 2000) : min_i64(3 * *pause_ms, LONGEST_PAUSE_MS);
    sim_sleep_ms(*pause_ms);
}

struct slice watch(const char *path, const char *final_states, int64_t created_after_ms)
{
    for (int64_t pause_ms = 0;; wait_longer(&pause_ms)) {
        struct answer answer = call("GET", path, NULL);

        if (answer.fate == FATE_REFUSED) {
            EXPECT(sim_now_ms() >= created_after_ms + plan.retention_ms, "%s is lost", path);
            return NO_SLICE;
        }
        if (text_matches_any(final_states, text_at(answer.body, "/state")))
            return answer.body;
    }
}

bool try_once(const char *path, const char *body)
{
    machine_await(MACHINE_SERVING);
    return call_once("POST", path, body).fate != FATE_REFUSED;
}

struct worker {
    const char *queue;
    void (*work)(const struct lease *lease);
};

struct assignment {
    const struct worker *worker;
    struct lease lease;
};

static void run_assignment(void *context)
{
    const struct assignment *assignment = context;

    assignment->worker->work(&assignment->lease);
}

static void run_worker(void *context)
{
    const struct worker *worker = context;
    const char *path = TEXT("/v1/queues/%s/leases", worker->queue);
    int64_t length_ms = random_scale(10 * SECOND_MS, 10 * MINUTE_MS);
    const char *body = TEXT("{'wait': 60, 'max': %" PRId64 ", 'lease': '%" PRId64 "ms'}",
                            random_scale(1, 16), length_ms);

    for (;;) {
        struct answer answer = call("POST", path, body);
        struct json_walk jobs = json_walk(json_at(answer.body, "/items"));

        EXPECT(answer.fate == FATE_CONFIRMED, "a lease is refused: %s", shown(answer.body));
        while (json_next(&jobs)) {
            struct assignment *assignment = NEW(assignment);

            assignment->worker = worker;
            assignment->lease = (struct lease){
                .job = jobs.value,
                .id = int_at(jobs.value, "/id"),
                .token = text_at(jobs.value, "/token"),
                .asked_at_ms = answer.sent_at_ms,
                .granted_after_ms = answer.ran_after_ms,
                .length_ms = length_ms,
            };
            fiber_start(FIBER_OF_WORLD, fiber_name(), run_assignment, assignment);
        }
    }
}

void workers_start(const char *queue, int64_t count, void (*work)(const struct lease *lease))
{
    struct worker *worker = NEW(worker);

    *worker = (struct worker){ queue, work };
    for (int64_t i = 1; i <= count; i++)
        fiber_start(FIBER_OF_WORLD, TEXT("%s worker %" PRId64, queue, i), run_worker, worker);
}

struct answer lease_report(const struct lease *lease, const char *verb, const char *fields)
{
    return call("POST", TEXT("/v1/jobs/%" PRId64 "/%s", lease->id, verb),
                TEXT("{'token': '%s'%s}", lease->token, fields));
}
