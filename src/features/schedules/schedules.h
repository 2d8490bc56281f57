/* schedules.h - makes jobs at the times of a cron expression, or at an interval. It is private to
 * schedules/. The functions that take a transaction are for engine threads.
 *
 * A schedule's row has the time of its next run. The commit that makes a run moves that time on,
 * under the row's lock, so each run is made once however many nodes there are. */
#ifndef FEATURES_SCHEDULES_SCHEDULES_H
#define FEATURES_SCHEDULES_SCHEDULES_H

#include "core/alerts/alerts.h"
#include "core/jobs/jobs.h"
#include "features/schedules/schedule.h"

#define TENANT_MAX_SCHEDULES 200000

/* Each tenant has these counters. */
#define SCHEDULE_COUNTS "schedules"

enum {
    COUNT_OF_ACTIVE,
    COUNT_OF_PAUSED,
    COUNT_OF_RUNS,
    COUNT_OF_SKIPS,
    COUNT_OF_MISSES,
};

struct schedules {
    const char *feature_name;
    struct jobs *jobs;
    const struct alerts *alerts;
    struct op timer;
    int64_t started_at_ms; /* by the steady clock */
};

static inline struct clocks clocks_of(const struct txn *txn)
{
    return (struct clocks){ txn->now_ms, txn->date_ms };
}

/* store.c has the SQL. Results are in the transaction's arena. */

/* NULL if the tenant has no such schedule. */
struct schedule *schedule_store_find(struct txn *txn, const char *tenant, const char *name,
                                     enum db_locking locking);

struct list schedule_store_list(struct txn *txn, const char *tenant, const char *after_name,
                                size_t limit);

/* These two lock what they return, and skip schedules that are locked already. */
struct list schedule_store_due(struct txn *txn, enum schedule_clock clock, int64_t until_ms,
                               size_t limit);
struct list schedule_store_armed_after(struct txn *txn, int64_t date_ms, size_t limit);

/* Returns the earliest due_at by that clock, or UNLIMITED. */
int64_t schedule_store_next_due(struct txn *txn, enum schedule_clock clock);

/* Counts the tenant's schedules that have this clock, and are due by then. */
int64_t schedule_store_count(struct txn *txn, const char *tenant, enum schedule_clock clock,
                             int64_t until_ms);

/* Stores one schedule and counts it. `before` is NULL if it is new, and `after` if it is deleted.
 */
void schedule_store_save(struct txn *txn, const struct schedule *before,
                         const struct schedule *after);

/* Stores only what a run changes. */
void schedule_store_update_progress(struct txn *txn, const struct list *schedules);

/* runs.c makes the jobs. */

/* Starts the timer, which makes the runs that come due. */
void schedule_timer_start(struct schedules *schedules);

/* Drops the runs that are due, as they may have been made since the backup. */
bool schedules_secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                               struct restore_mark *mark);

/* Makes the timer of each node read the next times again. */
void schedule_timer_wake(struct txn *txn);

/* Makes a run of a locked schedule now, and stores both. Returns NULL if `err` refuses it. */
struct job *schedule_run_now(const struct schedules *schedules, struct txn *txn,
                             struct schedule *schedule, struct err *err);

/* Ends the alert about a locked schedule's skipped runs, and counts them from 0. */
void schedule_forget_skips(struct txn *txn, struct schedule *schedule);

extern const struct route schedule_routes[];

#endif
