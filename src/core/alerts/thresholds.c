#include "core/alerts/internal.h"
#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"

#define QUEUES_PER_STEP 100

/* Raises, renews or resolves the alert about one figure. An open alert ends only at half the
 * threshold, so that a figure which stays near it does not raise one alert after another. */
static void check_figure(const struct alerts *alerts, struct txn *txn, const struct map *unresolved,
                         struct alert_draft draft, int64_t value, int64_t threshold)
{
    bool is_open = map_get(unresolved, slice_of(alert_cause_name(txn->arena, draft.cause))) != NULL;

    if (value > (is_open ? threshold / 2 : threshold))
        alerts_raise(alerts, txn, draft);
    else if (is_open)
        alerts_resolve(txn, draft.cause);
}

static int64_t backlog_age_ms(struct txn *txn, const struct counts *queue)
{
    if (queue->of[JOB_WAITING] == 0)
        return 0;

    const struct queue_row *row = queue_store_find(txn, queue->tenant, queue->subject, DB_NO_LOCK);

    /* Whoever paused the queue knows that its jobs wait. */
    if (row != NULL && queue_row_is_paused(row, txn->now_ms))
        return 0;
    return job_store_oldest_due_age_ms(txn, queue->tenant, queue->subject);
}

/* Returns what people call the queue's jobs, or NULL for an internal queue that they do not see. */
static const char *title_of(const struct jobs *jobs, struct arena *arena,
                            const struct counts *queue)
{
    if (queue_is_builtin(queue->subject))
        return jobs_queue(jobs, queue->tenant, queue->subject)->title;
    return arena_printf(arena, "jobs of the queue %s", queue->subject);
}

static void check_queue(const struct alerts *alerts, struct txn *txn, const struct map *unresolved,
                        const struct counts *queue)
{
    const struct alert_thresholds *thresholds = &alerts->settings->thresholds;
    const char *title = title_of(alerts->jobs, txn->arena, queue);

    if (title == NULL)
        return;

    int64_t dead_count = queue->of[JOB_FAILED] - queue->of[COUNT_OF_POLICY_FAILURES];
    int64_t age_ms = backlog_age_ms(txn, queue);
    struct buf age = buf_in(txn->arena);
    struct alert_draft draft = { { queue->tenant, "dead_letters", queue->subject },
                                 .subject = queue->subject };

    draft.detail =
        arena_printf(txn->arena, "%" PRId64 " %s have failed permanently, and need manual action",
                     dead_count, title);
    check_figure(alerts, txn, unresolved, draft, dead_count, thresholds->dead_letters);

    duration_format(&age, age_ms);
    draft.cause.type = "backlog";
    draft.detail =
        arena_printf(txn->arena, "%s have been waiting to run for %s", title, buf_text(&age));
    check_figure(alerts, txn, unresolved, draft, age_ms, thresholds->backlog_age_ms);
}

int64_t alerts_check_queues(void *context, struct txn *txn)
{
    struct alerts *alerts = AS_FEATURE(alerts, context);
    struct map unresolved = alert_store_unresolved(txn);
    struct list queues = counters_list(txn, JOB_COUNTS, NULL);
    size_t end = min_size(alerts->next_queue + QUEUES_PER_STEP, queues.count);
    int64_t cutoff_ms = txn->now_ms - alerts->jobs->settings->retention_ms;

    for (size_t i = alerts->next_queue; i < end; i++)
        check_queue(alerts, txn, &unresolved, queues.items[i]);

    /* If this does not commit, these queues only wait for the next round. */
    alerts->next_queue = end < queues.count ? end : 0;
    if (alert_store_prune(txn, cutoff_ms, PRUNE_SLICE) == PRUNE_SLICE || end < queues.count)
        return 0;
    return alerts->settings->thresholds.interval_ms;
}
