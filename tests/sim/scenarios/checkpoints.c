/* Faults during the checkpoints that run beside commits. */
#include "run.h"
#include "scenarios/scenario.h"
#include "world/disk.h"

#define PAYLOAD_SIZE 3000
#define JOBS_PER_LIST 50
#define ROUNDS 6

struct progress {
    const char *list;
    int64_t confirmed;
    int64_t in_doubt;
};

static const char *make_list(void)
{
    struct buf jobs = buf_in(run_arena());

    for (int i = 0; i < JOBS_PER_LIST; i++)
        buf_printf(&jobs, "%c{'payload': '%0*d'}", i == 0 ? '[' : ',', PAYLOAD_SIZE, i);
    return TEXT("%s]", buf_text(&jobs));
}

static void post_list(struct progress *progress)
{
    bool is_confirmed =
        call_once("POST", "/v1/queues/q/jobs", progress->list).fate == FATE_CONFIRMED;

    *(is_confirmed ? &progress->confirmed : &progress->in_doubt) += JOBS_PER_LIST;
}

static void cut_power(void)
{
    machine_crash(CRASH_POWER_CUT, "during a checkpoint");
}

/* The delay lets commits come in between, so that SQLite leaves the sync to bida. */
static void fail_next_sync_of_store(void)
{
    disk_faults.fails_next_sync = true;
    disk_faults.failing_file = STORE_FILE;
    sim_sleep_ms(50);
}

static void expect_confirmed_jobs(struct progress *progress)
{
    int64_t stored = int_at(get("/v1/queues/q"), "/counts/waiting");

    EXPECT(stored >= progress->confirmed && stored <= progress->confirmed + progress->in_doubt,
           "%" PRId64 " jobs are stored, and %" PRId64 " were confirmed", stored,
           progress->confirmed);
}

static void commits_beside_a_checkpoint_survive_its_faults(void)
{
    struct progress progress = { .list = make_list() };

    machine.disturbed_at_ms = UNLIMITED;
    serve();
    for (int round = 0; round < ROUNDS; round++) {
        int64_t limit = progress.confirmed + 300 * (int64_t)JOBS_PER_LIST;

        disk_faults = (struct disk_faults){
            .counted = DISK_CHECKPOINT,
            .countdown = random_between(1, 3000),
            .strike = round % 2 == 0 ? fail_next_sync_of_store : cut_power,
        };
        while (machine.state == MACHINE_SERVING && progress.confirmed < limit)
            post_list(&progress);
        EXPECT(machine.state != MACHINE_SERVING, "the server goes on after the fault");

        serve();
        machine_crash(CRASH_POWER_CUT, "after the recovery");
        serve();
        expect_confirmed_jobs(&progress);
    }
    run_final_checks();
}

const struct scenario checkpoint_scenarios[] = {
    SCENARIO(commits_beside_a_checkpoint_survive_its_faults),
    { 0 },
};
