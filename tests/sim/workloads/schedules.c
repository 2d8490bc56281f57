/* Schedules that make up for all downtime. Each run must be made once, and none left out. */
#include "base/map.h"
#include "workloads/workload.h"

#define RUNS_AWAITED 8

struct record {
    int64_t number;
    int64_t every_ms;
    int64_t began_at_ms;
    int64_t saved_at_ms;
    struct map jobs; /* the ids that workers have had */
};

static struct list records;

static void work(const struct lease *lease)
{
    struct record *record = list_at(&records, (size_t)int_at(lease->job, "/payload"));

    map_put_id(&record->jobs, lease->id, record);
    EXPECT((int64_t)record->jobs.count * record->every_ms <=
               sim_now_ms() - record->began_at_ms + machine_rounding_ms(),
           "schedule %" PRId64 " has run too often", record->number);
    lease_report(lease, "ack", "");
}

static void tell(void *context)
{
    struct record *record = context;
    const char *path = TEXT("/v1/schedules/s%" PRId64, record->number);
    const char *body = TEXT(
        "{'every': '%" PRId64 "ms', 'queue': 'runs', 'payload': %" PRId64
        ", 'missed': 'all', 'overlap': 'allow', 'retry': {'max_attempts': null, 'within': null}}",
        record->every_ms, record->number);

    record->began_at_ms = sim_now_ms();
    put(path, body);
    record->saved_at_ms = sim_now_ms();

    /* Each deploy saves it again. */
    while (sim_now_ms() < record->saved_at_ms + RUNS_AWAITED * record->every_ms + MINUTE_MS) {
        sim_sleep_ms(record->every_ms / 2);
        put(path, body);
    }

    /* Once a run beyond these has been made, each of these must reach a worker. */
    int64_t due_count = (sim_now_ms() - record->saved_at_ms) / record->every_ms;
    const char *history = text_at(get(path), "/history");

    while (text_is(history, text_at(get(path), "/history")))
        sim_sleep_ms(record->every_ms / 2);
    post(TEXT("%s/pause", path), NULL);
    for (int64_t pause_ms = 0; (int64_t)record->jobs.count < due_count;)
        wait_longer(&pause_ms);
}

static void start(void)
{
    records = list_in(run_arena());
    for (int64_t number = 0; number <= plan.size / 20; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->every_ms = random_scale(MINUTE_MS, 20 * MINUTE_MS);
        record->jobs = map_in(run_arena());
        list_append(&records, record);
        story_start(TEXT("schedule %" PRId64, number), tell, record);
    }
    workers_start("runs", 1, work);
}

const struct workload schedules_workload = { "schedules", NULL, start, NULL };
