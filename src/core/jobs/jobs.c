#include "core/jobs/jobs.h"

#include "core/jobs/store/job_store.h"
#include "core/jobs/store/queue_store.h"
#include "core/jobs/unique.h"

const struct queue *jobs_queue(const struct jobs *jobs, const char *tenant, const char *name)
{
    if (queue_is_builtin(name)) {
        LIST_EACH (struct queue, builtin, jobs->builtin_queues) {
            if (strcmp(builtin->name, name) == 0)
                return builtin;
        }
    }

    const struct queue *queue = job_settings_queue(jobs->settings, tenant, name);

    return queue != NULL ? queue : &jobs->settings->default_queue;
}

struct retry_policy jobs_policy(const struct jobs *jobs, struct txn *txn, const struct job *job)
{
    return retry_override(txn->arena, &jobs_queue(jobs, job->tenant, job->queue)->retry,
                          job->retry);
}

struct job *jobs_make(struct txn *txn, struct job model, int64_t ttl_ms)
{
    struct job *job = arena_alloc(txn->arena, sizeof *job);

    *job = model;
    job->id = model.id != 0 ? model.id : txn_new_id(txn);
    job_admit(job, moment_of(txn), model.run_at, ttl_ms);
    return job;
}

void jobs_load_work(const struct jobs *jobs, struct txn *txn, const struct list *leased)
{
    job_store_load_payloads(txn, leased);
    LIST_EACH (struct job_observer, observer, &jobs->observers) {
        if (observer->leasing != NULL)
            observer->leasing(observer->context, txn, leased);
    }
}

struct list jobs_admit_retries(const struct jobs *jobs, struct txn *txn, const struct list *wanted,
                               bool is_dry_run)
{
    struct list admitted = list_in(txn->arena);
    struct list to_ask = list_in(txn->arena);
    const struct queue *asked = NULL; /* only messages' queues ask, and they share a handler */

    LIST_EACH (struct job, job, wanted) {
        const struct queue *queue = jobs_queue(jobs, job->tenant, job->queue);
        bool must_ask = queue->handler != NULL && queue->handler->admit_retries != NULL;

        if (job_is_too_late(job, txn->now_ms) || unique_is_superseded(txn, job))
            continue;
        asked = must_ask ? queue : asked;
        list_append(must_ask ? &to_ask : &admitted, job);
    }
    if (asked != NULL)
        to_ask = asked->handler->admit_retries(asked->handler_context, txn, &to_ask, is_dry_run);
    LIST_EACH (struct job, job, &to_ask)
        list_append(&admitted, job);
    return admitted;
}

/* The caller holds known_lock. */
static void empty_cache(struct jobs *jobs)
{
    arena_free(jobs->known_queues.arena);
    jobs->known_queues = map_in(arena_new());
    jobs->known_since_ms = clock_steady_ms();
}

static bool is_known(struct jobs *jobs, const struct txn *txn, struct slice key)
{
    pthread_mutex_lock(&jobs->known_lock);
    if (db_is_shared(txn->db) && clock_steady_ms() >= jobs->known_since_ms + QUEUE_CACHE_MS)
        empty_cache(jobs);

    bool known = map_get(&jobs->known_queues, key) != NULL;

    pthread_mutex_unlock(&jobs->known_lock);
    return known;
}

static void forget_queues(void *subject, bool committed)
{
    struct jobs *jobs = subject;

    (void)committed;
    pthread_mutex_lock(&jobs->known_lock);
    empty_cache(jobs);
    pthread_mutex_unlock(&jobs->known_lock);
}

bool jobs_use_queue(struct jobs *jobs, struct txn *txn, const char *tenant, const char *name,
                    struct err *err)
{
    struct queue_key buffer;
    struct slice key = queue_key(&buffer, tenant, name);

    if (is_known(jobs, txn, key))
        return true;

    if (queue_store_find(txn, tenant, name, DB_NO_LOCK) == NULL) {
        if (queue_store_count(txn, tenant) >= TENANT_MAX_QUEUES) {
            err_coded(err, RC_CONFLICT, "too_many_queues",
                      "the tenant has %d queues, which is the limit; use an existing queue",
                      TENANT_MAX_QUEUES);
            return false;
        }
        queue_store_add(txn, tenant, name);
        txn_on_end(txn, forget_queues, jobs); /* in case it is rolled back */
    }

    /* This does not wait for the commit, or every post in this commit would query the store. */
    pthread_mutex_lock(&jobs->known_lock);
    map_put(&jobs->known_queues, key, jobs);
    pthread_mutex_unlock(&jobs->known_lock);
    return true;
}

struct queue_row *jobs_lock_queue(struct jobs *jobs, struct txn *txn, const char *tenant,
                                  const char *name, struct err *err)
{
    if (!jobs_use_queue(jobs, txn, tenant, name, err))
        return NULL;
    queue_store_add(txn, tenant, name); /* in case a restore has taken it away */
    return queue_store_find(txn, tenant, name, DB_LOCK);
}

void jobs_delete_queue(struct jobs *jobs, struct txn *txn, const struct queue_row *row)
{
    queue_store_delete(txn, row);
    txn_on_end(txn, forget_queues, jobs);
}

void jobs_signal_queue(struct txn *txn, const char *tenant, const char *name)
{
    txn_signal(txn, queue_wait_key(tenant, name), 0);
    if (!queue_is_builtin(name))
        txn_signal(txn, any_queue_wait_key(tenant), 0);
}

void jobs_observe(struct jobs *jobs, struct job_observer observer)
{
    list_append(&jobs->observers,
                memcpy(arena_alloc(jobs->arena, sizeof observer), &observer, sizeof observer));
}

enum rc jobs_check_manual(const struct jobs *jobs, struct txn *txn, struct request *request,
                          const struct job *job, enum manual_change change)
{
    LIST_EACH (struct job_observer, observer, &jobs->observers) {
        if (observer->check_manual != NULL && request->op.err.rc == RC_OK)
            observer->check_manual(observer->context, txn, request, job, change);
    }
    return request->op.err.rc;
}

bool jobs_is_batch_cancelled(const struct jobs *jobs, struct txn *txn, const struct job *job)
{
    struct list only = list_of(txn->arena, job);
    struct map holds = jobs->batch_holds(jobs->batches, txn, &only);
    const struct batch_hold *hold = map_get_id(&holds, job->batch_id);

    return hold != NULL && hold->cancelled_by != NULL;
}
