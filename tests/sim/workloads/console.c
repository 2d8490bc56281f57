/* A person who reads every list and the metrics while the work goes on. At the end, each queue's
 * counts must agree with its list, and what is past its retention must be gone. */
#include "workloads/workload.h"

#define PRUNING_MARGIN_MS (5 * MINUTE_MS)

static const char *const pages[] = {
    "/metrics",
    "/healthz",
    "/v1/activity",
    "/v1/actions",
    "/v1/alerts?state=open",
    "/v1/audits",
    "/v1/batches",
    "/v1/batches?state=failed&name=sync",
    "/v1/blocks",
    "/v1/carriers",
    "/v1/carriers/sf",
    "/v1/carriers/sf/codes",
    "/v1/collectors",
    "/v1/inbox/p1?unread=true",
    "/v1/jobs",
    "/v1/jobs?state=failed&class=permanent",
    "/v1/jobs?state=waiting",
    "/v1/messages",
    "/v1/messages?state=failed",
    "/v1/messages/counts",
    "/v1/packets",
    "/v1/parcels",
    "/v1/parcels?silent=true",
    "/v1/parcels?silent_for=1h&carrier=local",
    "/v1/parcels?status=delivered&reference=1",
    "/v1/parcels?number=P1",
    "/v1/parcels?to=inbox:p1",
    "/v1/providers",
    "/v1/queues",
    "/v1/suppressions",
    "/v1/templates",
    "/v1/unmapped-codes",
};

static void configure(void)
{
    settings_add("audit: {every: %" PRId64 "ms}", random_scale(10 * MINUTE_MS, 6 * HOUR_MS));
}

static void browse(void *unused)
{
    (void)unused;
    for (int64_t clicks = 0; clicks < 10; clicks++) {
        get(RANDOM_ITEM(pages));
        sim_sleep_ms(random_scale(1, MINUTE_MS));
    }
}

static void start(void)
{
    for (int64_t i = 0; i <= plan.size / 10; i++)
        story_start(TEXT("console %" PRId64, i), browse, NULL);
}

static void check_counts(struct slice queue)
{
    static const char *const states[] = { "waiting", "failed" };

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        const char *path = TEXT("/v1/queues/%s", text_at(queue, "/name"));
        int64_t before = int_at(get(path), TEXT("/counts/%s", states[i]));
        struct list jobs =
            get_all(TEXT("/v1/jobs?queue=%s&state=%s&", text_at(queue, "/name"), states[i]));
        bool is_still = before == int_at(get(path), TEXT("/counts/%s", states[i]));

        EXPECT(!is_still || before == (int64_t)jobs.count,
               "%s counts %" PRId64 " jobs as %s, but lists %zu", path, before, states[i],
               jobs.count);
    }
}

static void check_retention(void)
{
    struct list finished = get_all("/v1/jobs?state=succeeded&");

    sim_sleep_ms(plan.retention_ms + PRUNING_MARGIN_MS);
    LIST_EACH (struct slice, job, &finished) {
        EXPECT(call("GET", TEXT("/v1/jobs/%s", text_at(*job, "/id")), NULL).fate == FATE_REFUSED,
               "a job outlasts its retention: %s", shown(*job));
    }
}

static void check(void)
{
    struct list queues = get_all("/v1/queues?");

    LIST_EACH (struct slice, queue, &queues)
        check_counts(*queue);
    if (plan.retention_ms < DAY_MS)
        check_retention();
}

const struct workload console_workload = { "console", configure, start, check };
