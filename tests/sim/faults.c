#include "faults.h"

#include "workloads/workload.h"
#include "world/disk.h"

/* Work gives up on a peer after a day, so the faults of a run must not add up to that. */
#define LONGEST_OUTAGE_MS (4 * HOUR_MS)

static struct {
    bool are_over;
    int64_t power_cut_percent;      /* of the crashes */
    int64_t recovery_crash_percent; /* of the starts */
    int64_t disk_fault_count;
    int64_t outage_count;
    int64_t date_lag_ms; /* how far the date is behind the latest that it has shown */
} faults;

/* No program can tell a date that stepped before a reboot from the time that the machine was off.
 */
static void crash(const char *why)
{
    bool cuts_power = machine_knows_date() && random_percent(faults.power_cut_percent);

    machine_crash(cuts_power ? CRASH_POWER_CUT : CRASH_KILL, why);
}

static void crash_at_disk_call(void)
{
    crash("at a call to the disk");
}

static void arm_crash(enum disk_call counted, int64_t countdown)
{
    disk_faults.counted = counted;
    disk_faults.countdown = countdown;
    disk_faults.strike = crash_at_disk_call;
}

static void crash_now(void)
{
    client_await_write();
    sim_sleep_us(random_scale(1, 50000));
    if (machine.state != MACHINE_DOWN)
        crash("between two calls to the disk");
}

static void crash_in_commit(void)
{
    static const enum disk_call calls[] = { DISK_ANY, DISK_WRITE, DISK_SYNC, DISK_SYNC,
                                            DISK_CHECKPOINT };

    client_await_write();
    arm_crash(RANDOM_ITEM(calls), random_scale(1, 8));
}

/* The server gets only a few commits done between one crash and the next. */
static void crash_again_and_again(void)
{
    for (int64_t count = random_between(10, 150); count > 0; count--) {
        machine_await(MACHINE_SERVING);
        arm_crash(random_percent(50) ? DISK_SYNC : DISK_WRITE, random_scale(1, 16));
        fiber_wait(&machine, sim_now_us() + MINUTE_MS * US_PER_MS);
    }
}

static void stop_gracefully(void)
{
    if (random_percent(30))
        arm_crash(DISK_ANY, random_scale(1, 200));
    machine_stop();
}

static void begin_disk_fault(void)
{
    faults.disk_fault_count++;
    machine.disturbed_at_ms = UNLIMITED;
}

static void end_disk_fault(void)
{
    trace("mends the disk");
    if (--faults.disk_fault_count == 0)
        machine.disturbed_at_ms = sim_now_ms();
}

static void fail_a_sync(void)
{
    client_await_write();
    begin_disk_fault();
    trace("makes the next sync fail");
    disk_faults.fails_next_sync = true;
    for (int64_t pause_ms = 0; disk_faults.fails_next_sync;)
        wait_longer(&pause_ms);
    end_disk_fault();
}

static void fill_disk(void)
{
    begin_disk_fault();
    trace("fills the disk");
    disk_faults.is_full = true;
    sim_sleep_ms(random_scale(10, 10 * MINUTE_MS));
    disk_faults.is_full = false;
    end_disk_fault();
}

static void break_disk(void)
{
    begin_disk_fault();
    disk_faults.error_percent = random_scale(1, 100);
    trace("makes %" PRId64 "%% of reads and writes fail", disk_faults.error_percent);
    sim_sleep_ms(random_scale(10, 2 * MINUTE_MS));
    disk_faults.error_percent = 0;
    end_disk_fault();
}

static void slow_disk(void)
{
    begin_disk_fault();
    disk_faults.stall_ms = random_scale(10, 2 * SECOND_MS);
    trace("stalls the disk by up to %" PRId64 " ms", disk_faults.stall_ms);
    sim_sleep_ms(random_scale(SECOND_MS, 5 * MINUTE_MS));
    disk_faults.stall_ms = 0;
    sim_sleep_ms(2 * SECOND_MS);
    end_disk_fault();
}

static void step_date(void)
{
    int64_t by_ms = random_scale(2 * SECOND_MS, 40 * DAY_MS);

    if (!machine.has_started_since_boot)
        return;
    by_ms = random_percent(50) ? by_ms : -by_ms;
    faults.date_lag_ms = max_i64(0, faults.date_lag_ms - by_ms);
    machine_step_date(by_ms);
}

static void take_peer_down(void)
{
    struct list peers = network_peers();
    struct peer *peer =
        peers.count == 0 ? NULL : list_at(&peers, (size_t)random_below((int64_t)peers.count));

    if (peer == NULL || peer->outage != OUTAGE_NONE)
        return;
    peer->outage = random_between(OUTAGE_NONE + 1, OUTAGE_COUNT - 1);
    trace("takes %s down, in the way %d", peer->host, peer->outage);
    sim_sleep_ms(random_scale(SECOND_MS, LONGEST_OUTAGE_MS));
    trace("brings %s back", peer->host);
    peer->outage = OUTAGE_NONE;
}

struct fault {
    const char *name;
    void (*strike)(void);
    int64_t most; /* in a run */
};

static const struct fault kinds[] = {
    { "crash", crash_now, 60 },
    { "crash", crash_in_commit, 120 },
    { "crashes", crash_again_and_again, 3 },
    { "stop", stop_gracefully, 10 },
    { "bad sync", fail_a_sync, 20 },
    { "full disk", fill_disk, 6 },
    { "bad disk", break_disk, 10 },
    { "slow disk", slow_disk, 6 },
    { "date", step_date, 12 },
    { "outage", take_peer_down, 12 },
};

static void await_and_strike(void *context)
{
    const struct fault *fault = context;

    /* Most faults strike while the server is busy. */
    if (random_percent(80))
        sim_sleep_until_ms(plan_busy_time() + random_scale(1, 5 * MINUTE_MS) - 10 * SECOND_MS);
    else
        sim_sleep_ms(random_below(plan.length_ms));
    machine_await(MACHINE_SERVING);
    fault->strike();
}

static void supervise(void *unused)
{
    (void)unused;
    for (;;) {
        if (!faults.are_over && random_percent(faults.recovery_crash_percent))
            arm_crash(DISK_ANY, random_scale(1, 1000));
        machine_start();
        machine_await(MACHINE_DOWN);
        sim_sleep_ms(random_scale(10, random_percent(3) ? HOUR_MS : 5 * SECOND_MS));
    }
}

static void set_mishaps(int64_t percent)
{
    struct list peers = network_peers();

    LIST_EACH (struct peer, peer, &peers)
        peer->mishap_percent = percent;
}

static void end_faults(void)
{
    trace("ends the faults");
    faults.are_over = true;
    disk_faults.counted = 0;
    set_mishaps(0);
    machine_await(MACHINE_SERVING);

    /* Or else work that waits for a date would rightly wait for weeks. */
    if (faults.date_lag_ms > 0)
        machine_step_date(faults.date_lag_ms + SECOND_MS);
}

void faults_run(void)
{
    struct list strikes = list_in(run_arena());

    faults.power_cut_percent = random_percent(75) ? 50 : 0;
    faults.recovery_crash_percent = random_percent(50) ? random_between(5, 60) : 0;
    machine.preemption_percent = random_percent(70) ? random_scale(1, 50) : 0;
    set_mishaps(random_percent(75) ? random_scale(2, 40) : 0);
    fiber_start(FIBER_OF_WORLD, "systemd", supervise, NULL);

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (int64_t count = random_percent(55) ? random_between(1, kinds[i].most) : 0; count > 0;
             count--)
            list_append(&strikes, fiber_start(FIBER_OF_WORLD, kinds[i].name, await_and_strike,
                                              (void *)&kinds[i]));
    }
    sim_sleep_ms(plan.length_ms);
    LIST_EACH (struct fiber, strike, &strikes)
        fiber_join(strike);
    end_faults();
}
