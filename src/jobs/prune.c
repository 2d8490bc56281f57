#include "jobs/prune.h"

#include "api/actions.h"
#include "api/keys.h"
#include "base/clock.h"
#include "engine/counters.h"
#include "jobs/store.h"

#define PRUNE_QUEUE "@prune"
#define PRUNE_JOB_ID 1 /* below any that txn_new_id gives */

/* Rows of each kind in one commit; requests get their turn between slices. */
#define SLICE 500
#define SLICE_BYTES (16 * MIB)

#define SHORTEST_PAUSE_MS 100
#define LONGEST_PAUSE_MS MINUTE_MS

static void release_keys(struct jobs *jobs, struct txn *txn, const struct list *pruned)
{
    struct list keys = list_in(txn->arena);

    LIST_EACH (struct job, job, pruned) {
        if (job->idempotency_key == NULL)
            continue;

        const struct job_handler *handler = jobs_queue(jobs, job->tenant, job->queue)->handler;
        bool is_plain = handler == NULL || handler->key_scope == NULL;
        struct key_row *key = arena_zalloc(txn->arena, sizeof *key);

        key->name =
            keys_full_name(txn->arena, job->tenant, is_plain ? job->queue : handler->key_scope,
                           job->idempotency_key);
        key->last_state = is_plain ? job_state_names[job->state] : handler->state_name(job);
        key->expires_at = job->created_at + jobs->settings->key_retention_ms;
        list_append(&keys, key);
    }
    keys_release(txn, &keys);
}

static void tell_handlers(struct jobs *jobs, struct txn *txn, const struct list *pruned)
{
    LIST_EACH (struct queue, queue, &jobs->builtin_queues) {
        struct list own = list_in(txn->arena);

        LIST_EACH (struct job, job, pruned) {
            if (strcmp(job->queue, queue->name) == 0)
                list_append(&own, job);
        }
        if (own.count > 0 && queue->handler->pruned != NULL)
            queue->handler->pruned(queue->handler_context, txn, &own);
    }
}

/* Returns whether there may be more. */
static bool prune_jobs(struct jobs *jobs, struct txn *txn, enum job_state state,
                       int64_t retention_ms)
{
    struct list found = job_store_by_clock(txn, state, txn->now_ms - retention_ms, SLICE);
    struct list pruned = list_in(txn->arena);
    size_t bytes = 0;

    LIST_EACH (struct job, job, &found) {
        if (bytes >= SLICE_BYTES)
            break;
        bytes += (size_t)job->payload_size;
        counters_change(txn, JOB_COUNTS, job->tenant, job->queue)->of[state]--;
        list_append(&pruned, job);
    }
    tell_handlers(jobs, txn, &pruned);
    release_keys(jobs, txn, &pruned);
    job_store_delete(txn, &pruned);
    return pruned.count == SLICE || bytes >= SLICE_BYTES;
}

/* Short retentions are swept often, so that nothing outstays one by much. */
static int64_t pause_ms(const struct job_settings *settings)
{
    int64_t shortest_ms = min_i64(min_i64(settings->retention_ms, settings->failed_retention_ms),
                                  settings->key_retention_ms);

    return max_i64(SHORTEST_PAUSE_MS, min_i64(shortest_ms / 4, LONGEST_PAUSE_MS));
}

static void start(void *context, struct lane *lane, struct txn *txn, const struct list *started)
{
    struct jobs *jobs = context;
    const struct job_settings *settings = jobs->settings;
    bool has_more = false;

    (void)lane;
    has_more |= prune_jobs(jobs, txn, JOB_SUCCEEDED, settings->retention_ms);
    has_more |= prune_jobs(jobs, txn, JOB_CANCELLED, settings->retention_ms);
    has_more |= prune_jobs(jobs, txn, JOB_FAILED, settings->failed_retention_ms);
    has_more |= keys_prune(txn, SLICE) == SLICE;
    has_more |= actions_prune(txn, txn->now_ms - settings->retention_ms, SLICE) == SLICE;

    LIST_EACH (struct job, job, started)
        job_snooze(job, moment_of(txn), has_more ? 0 : pause_ms(settings));
}

const struct queue *prune_queue(struct jobs *jobs)
{
    static const struct job_handler handler = { .noun = "pruning", .start = start };
    struct queue *queue = arena_alloc(jobs->arena, sizeof *queue);

    *queue = (struct queue){
        .name = PRUNE_QUEUE,
        .retry = retry_default,
        .handler = &handler,
        .handler_context = jobs,
    };
    return queue;
}

void prune_schedule(struct jobs *jobs, struct txn *txn)
{
    struct job *stored = job_store_find(txn, SYSTEM_TENANT, PRUNE_JOB_ID, DB_LOCK);
    struct job job = {
        .id = PRUNE_JOB_ID,
        .tenant = SYSTEM_TENANT,
        .queue = PRUNE_QUEUE,
        .payload = slice_of(""),
        .original = stored,
    };
    struct list changed = list_of(txn->arena, &job);

    job_admit(&job, moment_of(txn), txn->now_ms, 0);
    jobs_save(jobs, txn, &changed);
}
