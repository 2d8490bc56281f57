#include "run.h"

#include "faults.h"
#include "workloads/workload.h"
#include "world/disk.h"
#include "world/shop_db.h"

/* Once the faults have ended, each story must end within this time. */
#define TIME_TO_END_MS (2 * DAY_MS)

/* The row ROW(packets) stands for the constant packets_workload. Their checks run in this order. */
#define WORKLOADS(ROW) \
    ROW(pulled_jobs)   \
    ROW(short_delays)  \
    ROW(groups)        \
    ROW(steps)         \
    ROW(schedules)     \
    ROW(pushed_jobs)   \
    ROW(messages)      \
    ROW(fallbacks)     \
    ROW(batches)       \
    ROW(campaigns)     \
    ROW(parcels)       \
    ROW(collectors)    \
    ROW(packets)       \
    ROW(alerts)        \
    ROW(console)

#define DECLARE(name) extern const struct workload name##_workload;
#define LIST(name) &name##_workload,

WORKLOADS(DECLARE)

static const struct workload *const workloads[] = { WORKLOADS(LIST) };

static void make_plan(void)
{
    plan.length_ms = random_scale(5 * MINUTE_MS, 12 * HOUR_MS);
    plan.size = random_scale(5, 60);
    plan.retention_ms =
        random_percent(60) ? 30 * DAY_MS : random_scale(20 * MINUTE_MS, 3 * HOUR_MS);
    plan.burst_count = random_between(1, MOST_BURSTS);
    for (int64_t i = 0; i < plan.burst_count; i++)
        plan.burst_times_ms[i] = random_below(plan.length_ms);

    settings_add("retention: %" PRId64 "ms", plan.retention_ms);
    settings_add("alert_thresholds: {check_every: %" PRId64
                 "ms, dead_letters: 2, phone_failures: 1}",
                 random_scale(15 * SECOND_MS, 10 * MINUTE_MS));
}

static struct list choose_workloads(void)
{
    struct list chosen = list_in(run_arena());
    int64_t percent = random_between(20, 100);

    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        if (random_percent(percent)) {
            trace("has the workload %s", workloads[i]->name);
            list_append(&chosen, workloads[i]);
        }
    }
    return chosen;
}

static void await_stories(void)
{
    int64_t give_up_at_ms = sim_now_ms() + TIME_TO_END_MS;

    while (fibers_open_story() != NULL) {
        EXPECT(sim_now_ms() < give_up_at_ms, "the faults are long over, but %s has not ended",
               fibers_open_story());
        sim_sleep_ms(MINUTE_MS);
    }
}

static void run_checks(void *chosen)
{
    LIST_EACH (struct workload, workload, chosen) {
        if (workload->check != NULL)
            workload->check();
    }
}

/* An audit that ran on a failing disk may say that it could not check something. */
static void check_earlier_audits(void)
{
    struct list audits = get_all("/v1/audits?");

    LIST_EACH (struct slice, audit, &audits) {
        struct slice findings = json_at(*audit, "/findings");

        EXPECT(count_with(findings, "/type", "not_checked") == int_at(*audit, "/finding_count"),
               "an audit has found something: %s", shown(*audit));
    }
}

void run_final_checks(void)
{
    check_earlier_audits();

    struct slice audit = post("/v1/audits", "{'wait': 60}");

    EXPECT(is_at(audit, "/ok", "true"), "the audit has found something: %s", shown(audit));
    machine_stop();

    const char *verdict = sql_on(STORE_FILE, "PRAGMA integrity_check");

    EXPECT(text_is(verdict, "ok"), "the store is damaged: %s", verdict);
}

void run_random_work(void)
{
    machine_init(TEXT("2027-03-01T%02" PRId64 ":00:00Z", random_below(24)));
    make_plan();

    struct list chosen = choose_workloads();

    LIST_EACH (struct workload, workload, &chosen) {
        if (workload->configure != NULL)
            workload->configure();
    }
    LIST_EACH (struct workload, workload, &chosen)
        workload->start();
    faults_run();
    await_stories();

    fiber_start(FIBER_OF_STORY, "the final check", run_checks, &chosen);
    await_stories();
    run_final_checks();
}
