#include "core/alerts/parts.h"
#include "core/alerts/internal.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"

#define QUEUES_PER_STEP 100

struct watch {
    const struct alerts *alerts;
    struct txn *txn;
    struct map unresolved; /* by cause */
};

/* One figure of one queue, beside its threshold. */
struct reading {
    struct alert_cause cause;
    const char *subject;
    int64_t value;
    int64_t threshold;
};

/* Returns whether to raise or renew an alert. An open one ends only at half the threshold, so that
 * a figure which hovers there does not raise one after another. */
static bool review(const struct watch *watch, const struct reading *reading)
{
    const char *cause = alert_cause_name(watch->txn->arena, reading->cause);

    if (map_get(&watch->unresolved, slice_of(cause)) == NULL)
        return reading->value > reading->threshold;
    if (reading->value > reading->threshold / 2)
        return true;
    alerts_resolve(watch->txn, reading->cause);
    return false;
}

static void raise_for(const struct watch *watch, const struct reading *reading, const char *detail)
{
    struct alarm alarm = { .cause = reading->cause, .subject = reading->subject, .detail = detail };

    alerts_raise(watch->alerts, watch->txn, alarm);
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

static void check_queue(const struct watch *watch, const struct counts *queue, const char *title)
{
    const struct alert_thresholds *thresholds = &watch->alerts->settings->thresholds;
    struct arena *arena = watch->txn->arena;
    struct reading dead = {
        { queue->tenant, "dead_letters", queue->subject },
        queue->subject,
        queue->of[JOB_FAILED] - queue->of[COUNT_OF_TURNED_AWAY],
        thresholds->dead_letters,
    };
    struct reading age = {
        { queue->tenant, "backlog", queue->subject },
        queue->subject,
        backlog_age_ms(watch->txn, queue),
        thresholds->backlog_age_ms,
    };

    if (review(watch, &dead)) {
        raise_for(watch, &dead,
                  arena_printf(arena, "%" PRId64 " %s have failed for good, and wait for a person",
                               dead.value, title));
    }
    if (review(watch, &age)) {
        struct buf detail = buf_in(arena);

        buf_printf(&detail, "%s have been due for ", title);
        duration_format(&detail, age.value);
        raise_for(watch, &age, buf_text(&detail));
    }
}

/* Returns what people call the queue's jobs, or NULL for an internal queue that they do not see. */
static const char *title_of(const struct watch *watch, const struct counts *queue)
{
    const struct queue *settings = jobs_queue(watch->alerts->jobs, queue->tenant, queue->subject);

    if (queue_is_builtin(queue->subject))
        return settings->title;
    return arena_printf(watch->txn->arena, "jobs of the queue %s", queue->subject);
}

int64_t alerts_check_queues(void *context, struct txn *txn)
{
    struct alerts *alerts = AS_FEATURE(alerts, context);
    struct watch watch = { alerts, txn, alert_store_unresolved(txn) };
    struct list queues = counters_list(txn, JOB_COUNTS, NULL);
    size_t end = min_size(alerts->next_queue + QUEUES_PER_STEP, queues.count);
    int64_t cutoff_ms = txn->now_ms - alerts->jobs->settings->retention_ms;

    for (size_t i = alerts->next_queue; i < end; i++) {
        const char *title = title_of(&watch, queues.items[i]);

        if (title != NULL)
            check_queue(&watch, queues.items[i], title);
    }

    /* If this does not commit, these queues only wait for the next round. */
    alerts->next_queue = end < queues.count ? end : 0;
    if (alert_store_prune(txn, cutoff_ms, PRUNE_SLICE) == PRUNE_SLICE || end < queues.count)
        return 0;
    return alerts->settings->thresholds.interval_ms;
}
