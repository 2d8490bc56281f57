/* Jobs with short delays, each in a queue of its own where one worker waits for it. Nothing else
 * wakes that worker, so a lost wake-up makes the job late. */
#include "workloads/workload.h"

/* This is far below the timers' longest sleep. */
#define PROMPT_MS 200

static void tell(void *queue)
{
    int64_t delay_ms = random_scale(10, 5 * SECOND_MS);
    int64_t sent_at_ms = sim_now_ms();

    post(TEXT("%s/jobs", (char *)queue),
         TEXT("{'payload': 1, 'key': 'k', 'delay': '%" PRId64 "ms'}", delay_ms));

    int64_t due_by_ms = sim_now_ms() + delay_ms;
    struct slice job = json_at(post(TEXT("%s/leases", (char *)queue), "{'wait': 60}"), "/items/0");

    EXPECT(job.data == NULL || sim_now_ms() >= sent_at_ms + delay_ms - machine_rounding_ms(),
           "a job runs before its delay is over");
    EXPECT(!machine_is_undisturbed_since(sent_at_ms) || sim_now_ms() <= due_by_ms + PROMPT_MS,
           "a delayed job is %" PRId64 " ms late", sim_now_ms() - due_by_ms);
    call("POST", TEXT("%s/cancel", (char *)queue), "{'key': 'k'}");
}

static void start(void)
{
    for (int64_t number = 0; number < plan.size; number++) {
        story_start(TEXT("delay %" PRId64, number), tell,
                    (void *)TEXT("/v1/queues/short-%" PRId64, number));
    }
}

const struct workload short_delays_workload = { "short delays", NULL, start, NULL };
