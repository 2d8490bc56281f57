/* Random graphs of steps, which fail and are retried until all have succeeded. */
#include "workloads/workload.h"

#define MOST_STEPS 24

struct record {
    int64_t number;
    int64_t count;
    uint32_t parents[MOST_STEPS]; /* a bit for each */
    bool is_ack_sent[MOST_STEPS];
    bool is_acked[MOST_STEPS];
};

static struct list records;

static void work(const struct lease *lease)
{
    struct record *record = list_at(&records, (size_t)int_at(lease->job, "/payload"));
    int64_t step = int_at(lease->job, "/step");

    EXPECT(!record->is_acked[step],
           "step %" PRId64 " of graph %" PRId64 " runs again after its ack", step, record->number);
    for (int64_t parent = 0; parent < record->count; parent++) {
        const char *input = text_at(lease->job, TEXT("/inputs/%" PRId64, parent));
        bool is_parent = (record->parents[step] >> parent & 1) != 0;

        EXPECT(is_parent ? record->is_ack_sent[parent] && text_is(input, TEXT("r%" PRId64, parent))
                         : *input == '\0',
               "step %" PRId64 " of graph %" PRId64 " has wrong inputs: %s", step, record->number,
               shown(lease->job));
    }

    sim_sleep_ms(random_scale(1, 5 * SECOND_MS));
    if (random_percent(12)) {
        lease_report(lease, "fail", random_percent(60) ? ", 'class': 'permanent'" : "");
    } else if (random_percent(97)) {
        record->is_ack_sent[step] = true;
        if (lease_report(lease, "ack", TEXT(", 'result': 'r%" PRId64 "'", step)).fate ==
            FATE_CONFIRMED)
            record->is_acked[step] = true;
    }
}

static void add_step(struct buf *jobs, struct record *record, int64_t step, bool is_chain)
{
    struct buf after = buf_in(run_arena());

    for (int64_t parent = 0; parent < step; parent++) {
        if (is_chain ? parent == step - 1 : random_percent(25)) {
            record->parents[step] |= 1U << parent;
            buf_printf(&after, "%s'%" PRId64 "'", after.size == 0 ? "" : ",", parent);
        }
    }
    buf_printf(jobs, "%s{'step': '%" PRId64 "', 'after': [%s], 'payload': %" PRId64 "%s}",
               jobs->size == 0 ? "" : ",", step, buf_text(&after), record->number,
               random_percent(10) ? ", 'delay': 20" : "");
}

static void tell(void *context)
{
    struct record *record = context;
    struct buf jobs = buf_in(run_arena());
    bool is_chain = random_percent(20);
    int64_t began_at_ms = sim_now_ms();

    for (int64_t step = record->count; step-- > 0;)
        add_step(&jobs, record, step, is_chain);

    struct slice batch = post(
        "/v1/batches",
        TEXT("{'key': 'graph-%" PRId64 "', 'queue': 'steps', 'allow_failures': %s, 'jobs': [%s]}",
             record->number, random_percent(50) ? "true" : "false", buf_text(&jobs)));
    const char *path = TEXT("/v1/batches/%s", text_at(batch, "/id"));

    for (int64_t pause_ms = 0;; wait_longer(&pause_ms)) {
        batch = watch(path, "succeeded failed cancelled", began_at_ms);
        if (batch.data == NULL || int_at(batch, "/counts/succeeded") == record->count)
            break;
        call("GET", TEXT("%s/steps", path), NULL);
        try_once(TEXT("%s/retry", path), TEXT("{'reason': 'fixed', 'idempotency_checked': true%s}",
                                              random_percent(30) ? ", 'class': 'permanent'" : ""));
    }
    for (int64_t step = 0; step < record->count && batch.data != NULL; step++)
        EXPECT(record->is_ack_sent[step], "graph %" PRId64 " has succeeded without a step",
               record->number);
}

static void start(void)
{
    records = list_in(run_arena());
    for (int64_t number = 0; number <= plan.size / 10; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->count = random_between(2, MOST_STEPS);
        list_append(&records, record);
        story_start(TEXT("graph %" PRId64, number), tell, record);
    }
    workers_start("steps", random_between(1, 3), work);
}

const struct workload steps_workload = { "steps", NULL, start, NULL };
