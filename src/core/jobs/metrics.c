/* The jobs' part of /metrics. It comes from the store, so every node reports the same. */
#include "core/jobs/jobs.h"

#include "base/clock.h"
#include "core/engine/counters.h"
#include "core/jobs/health_store.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"

static struct list user_queue_counts(struct txn *txn, const char *kind)
{
    struct list all = metrics_counts(txn, kind);
    struct list kept = list_in(txn->arena);

    LIST_EACH (struct counts, counts, &all) {
        if (strcmp(counts->tenant, SYSTEM_TENANT) != 0)
            list_append(&kept, counts);
    }
    return kept;
}

static void write_states(struct buf *out, const struct list *queues)
{
    metrics_describe(out, "bida_jobs", "gauge", "Stored jobs, by state.");
    LIST_EACH (struct counts, counts, queues) {
        for (enum job_state state = JOB_WAITING; state < JOB_STATE_COUNT; state++) {
            metrics_put(out, "bida_jobs",
                        LABELS("tenant", counts->tenant, "queue", counts->subject, "state",
                               job_state_names[state]),
                        (double)counts->of[state]);
        }
    }
}

static void write_blocked(struct buf *out, const struct list *queues)
{
    const char *name = "bida_blocked_jobs";

    metrics_describe(out, name, "gauge", "Waiting jobs that wait for another job.");
    LIST_EACH (struct counts, counts, queues) {
        if (counts->of[COUNT_OF_BLOCKED] != 0 || !queue_is_builtin(counts->subject))
            metrics_put(out, name, LABELS("tenant", counts->tenant, "queue", counts->subject),
                        (double)counts->of[COUNT_OF_BLOCKED]);
    }
}

static void write_ages(struct txn *txn, struct buf *out, const struct list *queues)
{
    const char *name = "bida_oldest_due_job_age_seconds";

    metrics_describe(out, name, "gauge", "How long the oldest due job has waited.");
    LIST_EACH (struct counts, counts, queues) {
        if (strcmp(counts->subject, METRICS_OTHER_SUBJECTS) == 0)
            continue; /* the alert `backlog` watches those too */

        bool has_waiting = counts->of[JOB_WAITING] > 0;
        int64_t age_ms =
            has_waiting ? job_store_oldest_due_age_ms(txn, counts->tenant, counts->subject) : 0;

        metrics_put(out, name, LABELS("tenant", counts->tenant, "queue", counts->subject),
                    (double)age_ms / SECOND_MS);
    }
}

static const char *outcome_name(size_t index)
{
    if (index == COUNT_OF_DELETED)
        return "deleted";
    return index == CLASS_NONE ? "succeeded" : error_class_names[index];
}

static void write_attempts(struct txn *txn, struct buf *out)
{
    const char *name = "bida_attempts_total";
    struct list queues = user_queue_counts(txn, ATTEMPT_COUNTS);

    metrics_describe(out, name, "counter",
                     "Ended attempts: succeeded, deleted, or the class of failure.");
    LIST_EACH (struct counts, counts, &queues) {
        for (size_t i = 0; i <= COUNT_OF_DELETED; i++) {
            metrics_put(out, name,
                        LABELS("tenant", counts->tenant, "queue", counts->subject, "outcome",
                               outcome_name(i)),
                        (double)counts->of[i]);
        }
    }
}

static void write_pauses(struct txn *txn, struct buf *out, const struct list *queues)
{
    struct list paused = queue_store_paused(txn);
    struct map shown = map_in(txn->arena);
    struct queue_key buffer;

    LIST_EACH (struct counts, counts, queues)
        map_put(&shown, queue_key(&buffer, counts->tenant, counts->subject), counts);

    metrics_describe(out, "bida_queue_paused", "gauge", "1 for each queue that is paused.");
    LIST_EACH (struct queue_row, row, &paused) {
        if (map_get(&shown, queue_key(&buffer, row->tenant, row->name)) != NULL)
            metrics_put(out, "bida_queue_paused", LABELS("tenant", row->tenant, "queue", row->name),
                        1);
    }
}

static void write_endpoints(const struct jobs *jobs, struct txn *txn, struct buf *out)
{
    const char *name = "bida_endpoint_up";

    metrics_describe(out, name, "gauge", "1, or 0 while a pushed queue waits for its endpoint.");
    LIST_EACH (struct queue, queue, &jobs->settings->queues) {
        if (queue->url == NULL)
            continue;

        const struct health *health = health_store_read_one(txn, &queue->destination);

        metrics_put(out, name, LABELS("tenant", queue->tenant, "queue", queue->name),
                    health->state == HEALTH_UP ? 1 : 0);
    }
}

void jobs_write_metrics(void *context, struct txn *txn, struct buf *out)
{
    struct list queues = user_queue_counts(txn, JOB_COUNTS);

    write_states(out, &queues);
    write_blocked(out, &queues);
    write_ages(txn, out, &queues);
    write_attempts(txn, out);
    write_pauses(txn, out, &queues);
    write_endpoints(context, txn, out);
}
