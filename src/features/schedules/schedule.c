#include "features/schedules/schedule.h"

#include "features/schedules/cron.h"

/* A run counts as missed if it is this late. Runs that are less late are all made. */
#define LONGEST_LATENESS_MS MINUTE_MS

/* It also does if it was due this long before the server started. Another node would have made it.
 */
#define LONGEST_HANDOVER_MS SECOND_MS

/* As in cron, a larger step back is taken as the correction of a wrong date. */
#define LARGEST_SMALL_STEP_MS (3 * HOUR_MS)

const char *const overlap_rule_names[OVERLAP_RULE_COUNT] = {
    [OVERLAP_SKIP] = "skip",
    [OVERLAP_ALLOW] = "allow",
};

const char *const missed_rule_names[MISSED_RULE_COUNT] = {
    [MISSED_ONCE] = "once",
    [MISSED_SKIP] = "skip",
    [MISSED_ALL] = "all",
};

/* The times that a schedule names. */
struct timing {
    const struct schedule *schedule;
    struct cron cron;
};

static struct timing timing_of(const struct schedule *schedule)
{
    struct timing timing = { .schedule = schedule };

    if (schedule->cron != NULL) {
        struct arena *scratch = arena_new();

        /* Only a store that was edited by hand has a bad expression. It must not stop the server.
         */
        if (cron_parse(scratch, schedule->cron, &timing.cron) != NULL)
            REQUIRE(cron_parse(scratch, "@yearly", &timing.cron) == NULL);
        arena_free(scratch);
    }
    return timing;
}

/* An interval keeps the rhythm of the present due_at, so that runs do not drift. */
static int64_t next_after(const struct timing *timing, int64_t after_ms)
{
    const struct schedule *schedule = timing->schedule;

    if (schedule->cron != NULL)
        return cron_next(&timing->cron, schedule->timezone, after_ms);
    if (after_ms < schedule->due_at)
        return schedule->due_at;
    return after_ms + schedule->every_ms - (after_ms - schedule->due_at) % schedule->every_ms;
}

/* Returns the last run up to `until_ms`, which must not be before due_at. It looks ever further
 * back, so that a year of downtime takes no longer than an hour. */
static int64_t last_until(const struct timing *timing, int64_t until_ms)
{
    int64_t last_ms = timing->schedule->due_at;

    for (int64_t span_ms = SECOND_MS; until_ms - span_ms > last_ms; span_ms *= 2) {
        int64_t found_ms = next_after(timing, until_ms - span_ms);

        if (found_ms <= until_ms)
            last_ms = found_ms; /* which ends the loop */
    }
    for (int64_t next_ms; (next_ms = next_after(timing, last_ms)) <= until_ms;)
        last_ms = next_ms;
    return last_ms;
}

static int64_t own_now(const struct schedule *schedule, struct clocks at)
{
    return schedule->cron != NULL ? at.date_ms : at.now_ms;
}

int64_t schedule_date_of(const struct schedule *schedule, struct clocks at, int64_t time_ms)
{
    return time_ms - own_now(schedule, at) + at.date_ms;
}

int64_t schedule_next(const struct schedule *schedule, int64_t after_ms)
{
    struct timing timing = timing_of(schedule);

    return next_after(&timing, after_ms);
}

static void arm_for(struct schedule *schedule, struct clocks at, int64_t due_at)
{
    schedule->clock = schedule->cron != NULL ? SCHEDULE_BY_DATE : SCHEDULE_BY_STORE_TIME;
    schedule->due_at = due_at;
    schedule->armed_at = schedule->cron != NULL ? at.date_ms : 0;
}

void schedule_arm(struct schedule *schedule, struct clocks at)
{
    arm_for(schedule, at,
            schedule->cron != NULL ? schedule_next(schedule, at.date_ms)
                                   : at.now_ms + schedule->every_ms);
}

/* After a small step, a run at a fixed time is not made twice. */
void schedule_follow_step_back(struct schedule *schedule, struct clocks at)
{
    struct timing timing = timing_of(schedule);
    bool starts_anew =
        cron_is_hourly(&timing.cron) || schedule->armed_at - at.date_ms > LARGEST_SMALL_STEP_MS;

    arm_for(schedule, at, starts_anew ? next_after(&timing, at.date_ms) : schedule->due_at);
}

struct due_runs schedule_take_due(struct schedule *schedule, struct arena *arena, struct clocks at,
                                  int64_t up_ms)
{
    struct timing timing = timing_of(schedule);
    int64_t now_ms = own_now(schedule, at);
    int64_t late_ms = now_ms - schedule->due_at;
    int64_t last_ms = last_until(&timing, now_ms);
    bool was_missed = late_ms > min_i64(LONGEST_LATENESS_MS, up_ms + LONGEST_HANDOVER_MS);
    enum missed_rule rule = was_missed ? schedule->missed : MISSED_ALL;
    size_t most = rule == MISSED_ALL && last_ms > schedule->due_at ? SCHEDULE_MOST_RUNS_AT_ONCE : 1;
    struct due_runs runs = { .dates = arena_alloc(arena, most * sizeof(int64_t)),
                             .is_catching_up = was_missed };
    int64_t first_left_ms = schedule->due_at;

    while (rule == MISSED_ALL && first_left_ms <= now_ms && runs.count < most) {
        runs.dates[runs.count++] = schedule_date_of(schedule, at, first_left_ms);
        first_left_ms = next_after(&timing, first_left_ms);
    }
    if (rule == MISSED_ONCE)
        runs.dates[runs.count++] = schedule_date_of(schedule, at, last_ms);

    int64_t drop_until_ms = rule == MISSED_ONCE ? last_ms - 1 : now_ms;

    if (first_left_ms <= drop_until_ms) {
        runs.missed_from = schedule_date_of(schedule, at, first_left_ms);
        runs.missed_until = schedule_date_of(schedule, at, last_until(&timing, drop_until_ms));
    }
    arm_for(schedule, at, next_after(&timing, now_ms));
    return runs;
}

struct due_runs schedule_drop_due(struct schedule *schedule, struct clocks at)
{
    struct timing timing = timing_of(schedule);
    int64_t now_ms = own_now(schedule, at);
    struct due_runs runs = {
        .missed_from = schedule_date_of(schedule, at, schedule->due_at),
        .missed_until = schedule_date_of(schedule, at, last_until(&timing, now_ms)),
    };

    arm_for(schedule, at, next_after(&timing, now_ms));
    return runs;
}
