#include "core/jobs/lease_set.h"

#include <stdlib.h>

#include "base/clock.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"

static void set_limits(struct lease_set *lease_set, int64_t wanted)
{
    const struct queue *queue = lease_set->queue;
    const struct queue_row *row = lease_set->row;
    int64_t free_slots = UNLIMITED;

    if (row == NULL || queue_row_is_paused(row, lease_set->txn->now_ms))
        return;
    if (lease_set->jobs->is_paused && !queue->works_while_paused)
        return;

    if (rate_is_limited(queue->rate))
        wanted = min_i64(wanted,
                         rate_allowance(queue->rate, row->rate_clock_us, lease_set->txn->now_ms));
    if (queue->concurrency > 0 && wanted > 0) {
        struct counts counts = counters_read(lease_set->txn, JOB_COUNTS, row->tenant, row->name);

        free_slots = queue->concurrency - counts.of[JOB_RUNNING];
    }
    lease_set->limit = (size_t)max_i64(0, min_i64(wanted, free_slots + queue->urgent_slots));
    lease_set->ordinary_limit = (size_t)max_i64(0, min_i64(wanted, free_slots));
}

static bool is_urgent(const struct lease_set *lease_set, const struct job *job)
{
    return lease_set->queue->urgent_slots > 0 && job->priority <= lease_set->queue->urgent_priority;
}

/* NULL if the queue has never had a job. */
static struct queue_row *find_row(struct txn *txn, const struct queue *queue, const char *tenant,
                                  const char *name)
{
    /* The lock makes nodes take turns at a limit that they share. */
    bool is_limited = rate_is_limited(queue->rate) || queue->concurrency > 0;
    enum db_locking locking = is_limited ? DB_LOCK : DB_NO_LOCK;
    struct queue_row *row = queue_store_find(txn, tenant, name, locking);

    /* A restore or a failover can take away a row that the nodes remember having stored. */
    if (row == NULL && job_store_oldest_due(txn, tenant, name) != 0) {
        queue_store_add(txn, tenant, name);
        row = queue_store_find(txn, tenant, name, locking);
    }
    return row;
}

/* The timers and a batch's sweep may be behind, and what is late or cancelled must not go out. */
static void sort_out(struct lease_set *lease_set, const struct list *found)
{
    struct txn *txn = lease_set->txn;
    struct map cancellers = jobs_batch_cancellers(lease_set->jobs, txn, found);

    LIST_EACH (struct job, job, found) {
        const char *canceller = map_get_id(&cancellers, job->batch_id);

        if (canceller != NULL)
            job_skip(job, moment_of(txn), canceller);
        else if (job_is_too_late(job, txn->now_ms))
            job_resume(job, moment_of(txn));
        map_put_id(&lease_set->seen, job->id, job);
        list_append(job->state == JOB_WAITING ? &lease_set->due : &lease_set->set_aside, job);
    }
}

static int in_order(const void *a, const void *b)
{
    const struct job *left = *(void *const *)a;
    const struct job *right = *(void *const *)b;

    return job_goes_before(left, right) ? -1 : job_goes_before(right, left);
}

/* The slots that are kept for urgent jobs are nearly always free, and reading other jobs for them
 * would be wasted. */
static struct list read_due(struct lease_set *lease_set, const char *tenant, const char *name)
{
    struct txn *txn = lease_set->txn;

    if (lease_set->ordinary_limit == 0) {
        struct list urgent = job_store_due_urgent(
            txn, tenant, name, lease_set->queue->urgent_priority, lease_set->limit);

        qsort(list_slots(&urgent), urgent.count, sizeof(void *), in_order);
        return urgent;
    }

    struct list found = job_store_due(txn, tenant, name, lease_set->ordinary_limit);

    if (found.count == lease_set->ordinary_limit && found.count < lease_set->limit)
        lease_set->may_have_more = is_urgent(lease_set, found.items[found.count - 1]);
    return found;
}

void lease_set_open(struct lease_set *lease_set, struct jobs *jobs, struct txn *txn,
                    const char *tenant, const char *name, size_t wanted)
{
    const struct queue *queue = jobs_queue(jobs, tenant, name);

    *lease_set = (struct lease_set){
        .jobs = jobs,
        .txn = txn,
        .queue = queue,
        .row = find_row(txn, queue, tenant, name),
        .due = list_in(txn->arena),
        .taken = list_in(txn->arena),
        .set_aside = list_in(txn->arena),
        .seen = map_in(txn->arena),
    };
    set_limits(lease_set, (int64_t)wanted);
    if (lease_set->limit == 0)
        return;

    struct list found = read_due(lease_set, tenant, name);

    sort_out(lease_set, &found);
    lease_set->may_have_more = lease_set->may_have_more || found.count == wanted;
}

void lease_set_add(struct lease_set *lease_set, const struct list *blocked)
{
    if (blocked->count == 0)
        return;
    sort_out(lease_set, blocked);
    qsort(list_slots(&lease_set->due), lease_set->due.count, sizeof(void *), in_order);
}

static bool is_unchanged(const struct job *job)
{
    const struct job *original = job->original;

    return job->state == original->state && job->flags == original->flags &&
           job->token == original->token && job->waitlist_id == original->waitlist_id;
}

void lease_set_add_first(struct lease_set *lease_set, struct job *blocked)
{
    const struct job *known = map_get_id(&lease_set->seen, blocked->id);
    struct list only = list_of(lease_set->txn->arena, blocked);
    struct list rest = lease_set->due;
    size_t next = lease_set->next;

    if (known != NULL && !is_unchanged(known))
        return;

    lease_set->due = list_in(lease_set->txn->arena);
    lease_set->next = 0;
    sort_out(lease_set, &only);
    for (; next < rest.count; next++) {
        if (rest.items[next] != known)
            list_append(&lease_set->due, rest.items[next]);
    }
}

const struct job *lease_set_peek(const struct lease_set *lease_set)
{
    if (lease_set->next == lease_set->due.count || lease_set->taken_bytes >= LEASE_SET_MAX_BYTES)
        return NULL;

    const struct job *job = lease_set->due.items[lease_set->next];
    size_t limit = is_urgent(lease_set, job) ? lease_set->limit : lease_set->ordinary_limit;

    return lease_set->taken.count < limit ? job : NULL;
}

struct job *lease_set_take(struct lease_set *lease_set, int64_t lease_ms)
{
    REQUIRE(lease_set_peek(lease_set) != NULL);

    struct job *job = lease_set->due.items[lease_set->next++];

    if (lease_set->fresh_id == 0)
        lease_set->fresh_id = txn_new_id(lease_set->txn);
    job_start(job, moment_of(lease_set->txn), lease_set->fresh_id, lease_ms);
    lease_set->taken_bytes += (size_t)job->payload_size;
    list_append(&lease_set->taken, job);
    return job;
}

void lease_set_load_payloads(struct lease_set *lease_set)
{
    job_store_load_payloads(lease_set->txn, &lease_set->taken);
}

void lease_set_take_back(struct lease_set *lease_set)
{
    struct list kept = list_in(lease_set->txn->arena);

    LIST_EACH (struct job, job, &lease_set->taken) {
        if (job->token != job->original->token) {
            list_append(&kept, job);
            continue;
        }
        lease_set->taken_bytes -= (size_t)job->payload_size;
        if (!is_unchanged(job))
            list_append(&lease_set->set_aside, job);
    }
    lease_set->taken = kept;
}

/* Returns how long the rate bars the next start. */
static int64_t charge_rate(struct lease_set *lease_set)
{
    struct queue_row *row = lease_set->row;
    struct rate rate = lease_set->queue->rate;
    int64_t now_ms = lease_set->txn->now_ms;

    if (!rate_is_limited(rate))
        return 0;

    int64_t clock_us =
        rate_spend(rate, row->rate_clock_us, now_ms, (int64_t)lease_set->taken.count);

    if (lease_set->taken.count > 0 || clock_us < row->rate_clock_us) {
        row->rate_clock_us = clock_us;
        queue_store_update(lease_set->txn, row);
    }
    return rate_wait_ms(rate, clock_us, now_ms);
}

int64_t lease_set_close(struct lease_set *lease_set)
{
    if (lease_set->row == NULL)
        return UNLIMITED;

    int64_t paused_ms = lease_set->row->paused_until - lease_set->txn->now_ms;
    bool was_cut_short = lease_set->taken_bytes >= LEASE_SET_MAX_BYTES;

    lease_set->barred_ms = max_i64(paused_ms, charge_rate(lease_set));
    jobs_save(lease_set->jobs, lease_set->txn, &lease_set->taken);
    jobs_save(lease_set->jobs, lease_set->txn, &lease_set->set_aside);
    lease_recovery_watch(lease_set->jobs, lease_set->txn, &lease_set->taken);

    /* Other nodes have passed over these while they were locked here. A lane has its queue locked,
     * and leaves jobs only for want of slots. */
    if (lease_set->next < lease_set->due.count &&
        (lease_set->queue->handler == NULL || was_cut_short))
        jobs_signal_queue(lease_set->txn, lease_set->row->tenant, lease_set->row->name);

    if (lease_set->barred_ms > 0)
        return lease_set->barred_ms;
    return lease_set->may_have_more || lease_set->set_aside.count > 0 ? 0 : UNLIMITED;
}
