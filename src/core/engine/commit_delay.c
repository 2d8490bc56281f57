/* Decides when a writer lets its next group fill for a moment, before it starts. */
#include "core/engine/internal.h"

#include "base/clock.h"

/* A commit has a fixed cost of a few dozen small operations, so in a burst a pause makes it faster.
 * For 64 callers or fewer, the pause would be a loss. */
#define BURST_SIZE 65
#define BURST_PAUSE_MS 1

/* On SQLite, a group that takes longer than this has let the next one fill already. */
#define SLOW_GROUP_US 2000

/* Busy callers send again as soon as they have their replies. They would just miss the next commit,
 * and so wait for two syncs. Where a sync takes this long, it pays to wait for them. */
#define SLOW_SYNC_US 1200
#define FEWEST_CALLERS_AWAITED 4
#define LONGEST_DELAY_US 2000

/* The estimate falls at once and rises in steps, so that one slow commit does not count. */
#define ESTIMATE_STEP_US 250

static void estimate_sync(struct commit_delay *delay, int64_t commit_us)
{
    delay->sync_us =
        delay->sync_us == 0 ? commit_us : min_i64(commit_us, delay->sync_us + ESTIMATE_STEP_US);
}

void commit_delay_plan(struct worker *worker, const struct op_group *group, int64_t commit_us)
{
    struct commit_delay *delay = &worker->commit_delay;
    size_t callers = 0;
    size_t small_count = 0;

    LIST_EACH (struct op, op, &group->ops) {
        small_count += op->weight <= 1 && op->urgency != URGENCY_VITAL ? 1 : 0;
        callers += op->weight <= 1 && op->is_from_client && op->continuation.kind == NULL ? 1 : 0;
    }
    delay->is_burst = small_count >= BURST_SIZE && !group->is_stopping;

    /* The commit of a small group is little else than its sync. */
    if (group->ops.count < FEWEST_CALLERS_AWAITED && db_has_written(worker->db))
        estimate_sync(delay, commit_us);

    /* On a database server, the other writer takes the callers who come too late. */
    if (callers >= FEWEST_CALLERS_AWAITED && delay->sync_us >= SLOW_SYNC_US &&
        !db_is_shared(worker->db))
        delay->awaited_count = callers + backlog_ready_count(worker->backlog);
}

void commit_delay_wait(struct worker *worker, int64_t group_us)
{
    struct commit_delay *delay = &worker->commit_delay;

    if (delay->awaited_count > 0) {
        backlog_await(worker->backlog, delay->awaited_count,
                      clock_steady_us() + min_i64(delay->sync_us / 2, LONGEST_DELAY_US));
    } else if (delay->is_burst && (db_is_shared(worker->db) || group_us < SLOW_GROUP_US)) {
        clock_sleep_ms(BURST_PAUSE_MS);
    }
    delay->awaited_count = 0;
    delay->is_burst = false;
}
