#include "core/jobs/lease_set.h"

#include <stdlib.h>

#include "base/clock.h"
#include "core/engine/counters.h"
#include "core/jobs/lease_recovery.h"

static bool has_rate(const struct offer *offer)
{
    return offer->queue->rate.interval_us > 0;
}

static void set_limits(struct offer *offer, int64_t wanted)
{
    const struct queue *queue = offer->queue;
    const struct queue_row *row = offer->row;
    int64_t free_slots = UNLIMITED;

    if (row == NULL || queue_row_is_paused(row, offer->txn->now_ms))
        return;
    if (offer->jobs->is_paused && !queue->works_while_paused)
        return;

    if (has_rate(offer))
        wanted =
            min_i64(wanted, rate_allowance(queue->rate, row->rate_clock_us, offer->txn->now_ms));
    if (queue->concurrency > 0 && wanted > 0) {
        struct counts counts = counters_read(offer->txn, JOB_COUNTS, row->tenant, row->name);

        free_slots = queue->concurrency - counts.of[JOB_RUNNING];
    }
    offer->limit = (size_t)max_i64(0, min_i64(wanted, free_slots + queue->urgent_slots));
    offer->ordinary_limit = (size_t)max_i64(0, min_i64(wanted, free_slots));
}

static bool is_urgent(const struct offer *offer, const struct job *job)
{
    return offer->queue->urgent_slots > 0 && job->priority <= offer->queue->urgent_priority;
}

/* NULL if the queue has never had a job. */
static struct queue_row *find_row(struct txn *txn, const struct queue *queue, const char *tenant,
                                  const char *name)
{
    /* The lock makes nodes take turns at a limit that they share. */
    bool is_limited = queue->rate.interval_us > 0 || queue->concurrency > 0;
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
static void sort_out(struct offer *offer, const struct list *found)
{
    struct txn *txn = offer->txn;
    struct map cancellers = jobs_batch_cancellers(offer->jobs, txn, found);

    LIST_EACH (struct job, job, found) {
        const char *canceller = map_get_id(&cancellers, job->batch_id);

        if (canceller != NULL)
            job_skip(job, moment_of(txn), canceller);
        else if (job_is_too_late(job, txn->now_ms))
            job_resume(job, moment_of(txn));
        map_put_id(&offer->seen, job->id, job);
        list_append(job->state == JOB_WAITING ? &offer->due : &offer->set_aside, job);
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
static struct list read_due(struct offer *offer, const char *tenant, const char *name)
{
    struct txn *txn = offer->txn;

    if (offer->ordinary_limit == 0) {
        struct list urgent =
            job_store_due_urgent(txn, tenant, name, offer->queue->urgent_priority, offer->limit);

        qsort(list_slots(&urgent), urgent.count, sizeof(void *), in_order);
        return urgent;
    }

    struct list found = job_store_due(txn, tenant, name, offer->ordinary_limit);

    if (found.count == offer->ordinary_limit && found.count < offer->limit)
        offer->may_have_more = is_urgent(offer, found.items[found.count - 1]);
    return found;
}

void offer_open(struct offer *offer, struct jobs *jobs, struct txn *txn, const char *tenant,
                const char *name, size_t wanted)
{
    const struct queue *queue = jobs_queue(jobs, tenant, name);

    *offer = (struct offer){
        .jobs = jobs,
        .txn = txn,
        .queue = queue,
        .row = find_row(txn, queue, tenant, name),
        .due = list_in(txn->arena),
        .taken = list_in(txn->arena),
        .set_aside = list_in(txn->arena),
        .seen = map_in(txn->arena),
    };
    set_limits(offer, (int64_t)wanted);
    if (offer->limit == 0)
        return;

    struct list found = read_due(offer, tenant, name);

    sort_out(offer, &found);
    offer->may_have_more = offer->may_have_more || found.count == wanted;
}

void offer_add(struct offer *offer, const struct list *blocked)
{
    if (blocked->count == 0)
        return;
    sort_out(offer, blocked);
    qsort(list_slots(&offer->due), offer->due.count, sizeof(void *), in_order);
}

static bool is_unchanged(const struct job *job)
{
    const struct job *original = job->original;

    return job->state == original->state && job->flags == original->flags &&
           job->token == original->token && job->waitlist_id == original->waitlist_id;
}

void offer_add_first(struct offer *offer, struct job *blocked)
{
    const struct job *known = map_get_id(&offer->seen, blocked->id);
    struct list only = list_of(offer->txn->arena, blocked);
    struct list rest = offer->due;
    size_t next = offer->next;

    if (known != NULL && !is_unchanged(known))
        return;

    offer->due = list_in(offer->txn->arena);
    offer->next = 0;
    sort_out(offer, &only);
    for (; next < rest.count; next++) {
        if (rest.items[next] != known)
            list_append(&offer->due, rest.items[next]);
    }
}

bool offer_has_room(const struct offer *offer)
{
    return offer->taken.count < offer->ordinary_limit;
}

const struct job *offer_peek(const struct offer *offer)
{
    if (offer->next == offer->due.count || offer->taken_bytes >= OFFER_MAX_BYTES)
        return NULL;

    const struct job *job = offer->due.items[offer->next];
    size_t limit = is_urgent(offer, job) ? offer->limit : offer->ordinary_limit;

    return offer->taken.count < limit ? job : NULL;
}

void offer_skip(struct offer *offer)
{
    offer->next++;
}

struct job *offer_take(struct offer *offer, int64_t lease_ms)
{
    REQUIRE(offer_peek(offer) != NULL);

    struct job *job = offer->due.items[offer->next++];

    if (offer->fresh_id == 0)
        offer->fresh_id = txn_new_id(offer->txn);
    job_start(job, moment_of(offer->txn), offer->fresh_id, lease_ms);
    offer->taken_bytes += (size_t)job->payload_size;
    list_append(&offer->taken, job);
    return job;
}

void offer_load_payloads(struct offer *offer)
{
    job_store_load_payloads(offer->txn, &offer->taken);
}

void offer_take_back(struct offer *offer)
{
    struct list kept = list_in(offer->txn->arena);

    LIST_EACH (struct job, job, &offer->taken) {
        if (job->token != job->original->token) {
            list_append(&kept, job);
            continue;
        }
        offer->taken_bytes -= (size_t)job->payload_size;
        if (!is_unchanged(job))
            list_append(&offer->set_aside, job);
    }
    offer->taken = kept;
}

/* Returns how long the rate bars the next start. */
static int64_t charge_rate(struct offer *offer)
{
    struct queue_row *row = offer->row;
    struct rate rate = offer->queue->rate;
    int64_t now_ms = offer->txn->now_ms;
    int64_t clock_us = rate_spend(rate, row->rate_clock_us, now_ms, (int64_t)offer->taken.count);

    if (offer->taken.count > 0 || clock_us < row->rate_clock_us) {
        row->rate_clock_us = clock_us;
        queue_store_update(offer->txn, row);
    }
    return rate_wait_ms(rate, clock_us, now_ms);
}

int64_t offer_close(struct offer *offer)
{
    if (offer->row == NULL)
        return UNLIMITED;

    int64_t paused_ms = offer->row->paused_until - offer->txn->now_ms;
    bool was_cut_short = offer->taken_bytes >= OFFER_MAX_BYTES;

    offer->barred_ms = max_i64(paused_ms, has_rate(offer) ? charge_rate(offer) : 0);
    jobs_save(offer->jobs, offer->txn, &offer->taken);
    jobs_save(offer->jobs, offer->txn, &offer->set_aside);
    doubt_watch_leases(offer->jobs, offer->txn, &offer->taken);

    /* Other nodes have passed over these while they were locked here. A lane has its queue locked,
     * and leaves jobs only for want of slots. */
    if (offer->next < offer->due.count && (offer->queue->handler == NULL || was_cut_short))
        jobs_signal_queue(offer->txn, offer->row->tenant, offer->row->name);

    if (offer->barred_ms > 0)
        return offer->barred_ms;
    return offer->may_have_more || offer->set_aside.count > 0 ? 0 : UNLIMITED;
}
