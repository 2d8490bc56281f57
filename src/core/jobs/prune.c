#include "base/clock.h"
#include "core/api/action_log.h"
#include "core/api/keys.h"
#include "core/engine/counters.h"
#include "core/jobs/dated_jobs.h"
#include "core/jobs/group_delays.h"
#include "core/jobs/health_store.h"
#include "core/jobs/maintenance.h"
#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/store/person_index.h"
#include "core/jobs/unique.h"
#include "core/jobs/waitlist.h"

#define SLICE_BYTES (16 * MIB)

#define SHORTEST_PAUSE_MS 100
#define LONGEST_PAUSE_MS MINUTE_MS

static void release_keys(struct jobs *jobs, struct txn *txn, const struct list *pruned,
                         bool keeps_keys)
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
        key->expires_at = keeps_keys ? job->created_at + jobs->settings->key_retention_ms : 0;
        list_append(&keys, key);
    }
    keys_release(txn, &keys);
}

static void tell_handlers(struct jobs *jobs, struct txn *txn, const struct list *pruned)
{
    LIST_EACH (struct queue, queue, jobs->builtin_queues) {
        struct list own = list_in(txn->arena);

        LIST_EACH (struct job, job, pruned) {
            if (strcmp(job->queue, queue->name) == 0)
                list_append(&own, job);
        }
        if (own.count > 0 && queue->handler->pruned != NULL)
            queue->handler->pruned(queue->handler_context, txn, &own);
    }
}

static void delete_jobs(struct jobs *jobs, struct txn *txn, const struct list *gone,
                        bool keeps_keys)
{
    LIST_EACH (struct job, job, gone) {
        jobs_count(counters_change(txn, JOB_COUNTS, job->tenant, job->queue), job, -1);
        sequences_note_deleting(jobs, txn, job);
        LIST_EACH (struct job_observer, observer, &jobs->observers) {
            if (observer->deleting != NULL)
                observer->deleting(observer->context, txn, job);
        }
    }
    tell_handlers(jobs, txn, gone);
    release_keys(jobs, txn, gone, keeps_keys);
    person_index_forget(txn, gone);
    waitlists_forget(txn, gone);
    uniques_forget(txn, gone);
    group_delays_forget(txn, gone);
    job_store_delete(txn, gone);
}

void prune_erase(struct jobs *jobs, struct txn *txn, const struct list *erased)
{
    delete_jobs(jobs, txn, erased, false);
    LIST_EACH (struct job, job, erased) {
        if (job->state == JOB_RUNNING && jobs_queue(jobs, job->tenant, job->queue)->concurrency > 0)
            jobs_signal_queue(txn, job->tenant, job->queue); /* its slot is free */
    }
}

size_t prune_some(struct jobs *jobs, struct txn *txn, const struct list *ended)
{
    struct list pruned = list_in(txn->arena);
    size_t bytes = 0;

    LIST_EACH (struct job, job, ended) {
        if (bytes >= SLICE_BYTES)
            break;
        bytes += (size_t)job->payload_size;
        list_append(&pruned, job);
    }
    delete_jobs(jobs, txn, &pruned, true);
    return pruned.count;
}

/* Returns whether there may be more. */
static bool prune_jobs(struct jobs *jobs, struct txn *txn, enum job_state state,
                       int64_t retention_ms)
{
    struct list found = job_store_by_clock(txn, state, txn->now_ms - retention_ms, PRUNE_SLICE);

    return prune_some(jobs, txn, &found) < found.count || found.count == PRUNE_SLICE;
}

/* With a short retention it prunes often, so that nothing is kept much too long. */
int64_t prune_pause_ms(const struct job_settings *settings)
{
    int64_t shortest_ms = min_i64(min_i64(settings->retention_ms, settings->failed_retention_ms),
                                  settings->key_retention_ms);

    return max_i64(SHORTEST_PAUSE_MS, min_i64(shortest_ms / 4, LONGEST_PAUSE_MS));
}

int64_t prune_run(void *context, struct txn *txn)
{
    struct jobs *jobs = AS_FEATURE(jobs, context);
    const struct job_settings *settings = jobs->settings;
    bool has_more = false;

    has_more |= prune_jobs(jobs, txn, JOB_SUCCEEDED, settings->retention_ms);
    has_more |= prune_jobs(jobs, txn, JOB_CANCELLED, settings->retention_ms);
    has_more |= prune_jobs(jobs, txn, JOB_FAILED, settings->failed_retention_ms);
    has_more |= keys_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |=
        actions_prune(txn, txn->now_ms - settings->retention_ms, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= dated_jobs_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= worker_registry_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= health_store_prune(txn, PRUNE_SLICE) == PRUNE_SLICE;
    has_more |= waitlists_release_orphans(jobs, txn, PRUNE_SLICE);
    return has_more ? 0 : prune_pause_ms(settings);
}
