/* schedule.h - a schedule, and which of its runs are due. These rules change only the struct. Any
 * thread may call them. */
#ifndef FEATURES_SCHEDULES_SCHEDULE_H
#define FEATURES_SCHEDULES_SCHEDULE_H

#include "base/clock.h"
#include "base/list.h"

#define SCHEDULE_MAX_NAME 200
#define SCHEDULE_MAX_PAYLOAD (64 * KIB)
#define SCHEDULE_MOST_RUNS_AT_ONCE 1000

/* The numbers of these three enums are stored. The first says by which clock a schedule is due. */
enum schedule_clock {
    SCHEDULE_PAUSED,
    SCHEDULE_BY_DATE,       /* it has a cron expression */
    SCHEDULE_BY_STORE_TIME, /* it has `every`, which is a length */
    SCHEDULE_CLOCK_COUNT,
};

enum overlap_rule {
    OVERLAP_SKIP,
    OVERLAP_ALLOW,
    OVERLAP_RULE_COUNT,
};

enum missed_rule {
    MISSED_ONCE,
    MISSED_SKIP,
    MISSED_ALL,
    MISSED_RULE_COUNT,
};

extern const char *const overlap_rule_names[OVERLAP_RULE_COUNT];
extern const char *const missed_rule_names[MISSED_RULE_COUNT];

struct schedule {
    int64_t id;
    const char *tenant;
    const char *name;

    const char *cron; /* NULL if it has every_ms */
    const char *timezone;
    int64_t every_ms;
    const char *queue;
    struct slice payload;
    const char *retry;
    enum overlap_rule overlap;
    enum missed_rule missed;

    enum schedule_clock clock;
    int64_t due_at;   /* of the next run, by its own clock */
    int64_t armed_at; /* the date from which a cron expression's due_at was found; otherwise 0 */
    int64_t last_job_id;
    int64_t skips_in_a_row;
    const char *history; /* a JSON array, as the API shows it */
    int64_t created_at;
    int64_t updated_at;
};

/* One moment by both clocks. */
struct clocks {
    int64_t now_ms;
    int64_t date_ms;
};

/* Converts a time by the schedule's own clock to a date. */
int64_t schedule_date_of(const struct schedule *schedule, struct clocks at, int64_t time_ms);

/* Returns the first run after a time, by the schedule's own clock. */
int64_t schedule_next(const struct schedule *schedule, int64_t after_ms);

/* Makes the schedule active, and due at its first run from now. */
void schedule_arm(struct schedule *schedule, struct clocks at);

/* Call it when the date is before armed_at. */
void schedule_follow_step_back(struct schedule *schedule, struct clocks at);

/* What is to be done for a schedule that is due. The times are dates. */
struct due_runs {
    int64_t *dates; /* of the runs to make, oldest first */
    size_t count;
    bool is_catching_up;
    int64_t missed_from; /* the first and the last of the runs that are dropped; 0 if none is */
    int64_t missed_until;
};

/* Takes the runs that are due, and arms the schedule for the next. `up_ms` is how long the server
 * has been running. */
struct due_runs schedule_take_due(struct schedule *schedule, struct arena *arena, struct clocks at,
                                  int64_t up_ms);

/* Does the same, but drops them all, whatever the schedule's rule is. */
struct due_runs schedule_drop_due(struct schedule *schedule, struct clocks at);

#endif
