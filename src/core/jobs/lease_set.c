#include "core/jobs/lease_set.h"

#include <stdlib.h>

#include "base/clock.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"

/* A lock that no lease follows is usually gone within a millisecond. */
#define LOCKED_JOB_PAUSE_MS 25

static void set_limits(struct lease_set *set, int64_t wanted)
{
    const struct queue *queue = set->queue;
    const struct queue_row *row = set->row;
    int64_t free_slots = UNLIMITED;

    if (row == NULL || queue_row_is_paused(row, set->txn->now_ms))
        return;
    if (set->jobs->is_paused && !queue->works_while_paused)
        return;

    if (rate_is_limited(queue->rate))
        wanted = min_i64(wanted, rate_allowance(queue->rate, row->rate_clock_us, set->txn->now_ms));
    if (queue->concurrency > 0 && wanted > 0) {
        struct counts counts = counters_read(set->txn, JOB_COUNTS, row->tenant, row->name);

        free_slots = queue->concurrency - counts.of[JOB_RUNNING];
    }
    set->limit = (size_t)max_i64(0, min_i64(wanted, free_slots + queue->urgent_slots));
    set->ordinary_limit = (size_t)max_i64(0, min_i64(wanted, free_slots));
}

static bool is_urgent(const struct lease_set *set, const struct job *job)
{
    return set->queue->urgent_slots > 0 && job->priority <= set->queue->urgent_priority;
}

/* Returns NULL if the queue has never had a job. */
static struct queue_row *find_row(struct txn *txn, const struct queue *queue, const char *tenant,
                                  const char *name)
{
    /* The lock makes nodes apply a shared limit one after another. */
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

/* The job's batch is paused. The end of the pause makes it due again, so this wait can be long. */
static void set_aside(struct job *job, struct moment at)
{
    int64_t until_ms = at.now_ms + DAY_MS;

    job_kick(job, at);
    if (job->is_due)
        job_leave_for_timers(job,
                             job->expires_at == 0 ? until_ms : min_i64(until_ms, job->expires_at));
}

/* The timers or a batch's walk may be behind, and a late or cancelled job must not be leased. */
static void add_found(struct lease_set *set, const struct list *found)
{
    struct txn *txn = set->txn;
    struct map holds = set->jobs->batch_holds(set->jobs->batches, txn, found);

    LIST_EACH (struct job, job, found) {
        const struct batch_hold *hold = map_get_id(&holds, job->batch_id);

        if (hold != NULL && hold->cancelled_by != NULL)
            job_skip(job, moment_of(txn), hold->cancelled_by);
        else if (job_is_too_late(job, txn->now_ms))
            job_resume(job, moment_of(txn));
        else if (hold != NULL)
            set_aside(job, moment_of(txn));
        map_put_id(&set->seen, job->id, job);
        list_append(job->state == JOB_WAITING && hold == NULL ? &set->due : &set->not_leased, job);
    }
}

static int in_order(const void *a, const void *b)
{
    const struct job *left = *(void *const *)a;
    const struct job *right = *(void *const *)b;

    return job_goes_before(left, right) ? -1 : job_goes_before(right, left);
}

/* The slots for urgent jobs are nearly always free, so no ordinary jobs are read to fill them. */
static struct list read_due(struct lease_set *set, const char *tenant, const char *name)
{
    struct txn *txn = set->txn;

    if (set->ordinary_limit == 0) {
        struct list urgent =
            job_store_due_urgent(txn, tenant, name, set->queue->urgent_priority, set->limit);

        qsort(list_slots(&urgent), urgent.count, sizeof(void *), in_order);
        return urgent;
    }

    struct list found = job_store_due(txn, tenant, name, set->ordinary_limit);

    /* InnoDB also locks the row that follows a range, so a job may be locked by work that has
     * nothing to do with it, and that will send no signal. */
    if (found.count == 0 && db_is_shared(txn->db))
        set->has_only_locked = job_store_first_due(txn, tenant, name) != NULL;
    if (found.count == set->ordinary_limit && found.count < set->limit)
        set->may_have_more = is_urgent(set, found.items[found.count - 1]);
    return found;
}

void lease_set_open(struct lease_set *set, struct jobs *jobs, struct txn *txn, const char *tenant,
                    const char *name, size_t wanted)
{
    const struct queue *queue = jobs_queue(jobs, tenant, name);

    *set = (struct lease_set){
        .jobs = jobs,
        .txn = txn,
        .queue = queue,
        .row = find_row(txn, queue, tenant, name),
        .due = list_in(txn->arena),
        .taken = list_in(txn->arena),
        .not_leased = list_in(txn->arena),
        .seen = map_in(txn->arena),
    };
    set_limits(set, (int64_t)wanted);
    if (set->limit == 0)
        return;

    struct list found = read_due(set, tenant, name);

    add_found(set, &found);
    set->may_have_more = set->may_have_more || found.count == wanted;
}

void lease_set_add(struct lease_set *set, const struct list *blocked)
{
    if (blocked->count == 0)
        return;
    add_found(set, blocked);
    qsort(list_slots(&set->due), set->due.count, sizeof(void *), in_order);
}

static bool is_unchanged(const struct job *job)
{
    const struct job *original = job->original;

    return job->state == original->state && job->flags == original->flags &&
           job->token == original->token && job->waitlist_id == original->waitlist_id;
}

void lease_set_add_first(struct lease_set *set, struct job *blocked)
{
    const struct job *known = map_get_id(&set->seen, blocked->id);
    struct list only = list_of(set->txn->arena, blocked);
    struct list rest = set->due;
    size_t next = set->next;

    if (known != NULL && !is_unchanged(known))
        return;

    set->due = list_in(set->txn->arena);
    set->next = 0;
    add_found(set, &only);
    for (; next < rest.count; next++) {
        if (rest.items[next] != known)
            list_append(&set->due, rest.items[next]);
    }
}

const struct job *lease_set_peek(const struct lease_set *set)
{
    if (set->next == set->due.count || set->taken_bytes >= LEASE_SET_MAX_BYTES)
        return NULL;

    const struct job *job = set->due.items[set->next];
    size_t limit = is_urgent(set, job) ? set->limit : set->ordinary_limit;

    return set->taken.count < limit ? job : NULL;
}

struct job *lease_set_take(struct lease_set *set, int64_t lease_ms)
{
    REQUIRE(lease_set_peek(set) != NULL);

    struct job *job = set->due.items[set->next++];

    if (set->new_id == 0)
        set->new_id = txn_new_id(set->txn);
    job_start(job, moment_of(set->txn), set->new_id, lease_ms);
    set->taken_bytes += job_leased_size(job);
    list_append(&set->taken, job);
    return job;
}

void lease_set_load_payloads(struct lease_set *set)
{
    jobs_load_work(set->jobs, set->txn, &set->taken);
}

void lease_set_drop_unstarted(struct lease_set *set)
{
    struct list kept = list_in(set->txn->arena);

    LIST_EACH (struct job, job, &set->taken) {
        if (job->token != job->original->token) {
            list_append(&kept, job);
            continue;
        }
        set->taken_bytes -= job_leased_size(job);
        if (!is_unchanged(job))
            list_append(&set->not_leased, job);
    }
    set->taken = kept;
}

/* Returns how long the rate limit delays the next start. */
static int64_t charge_rate(struct lease_set *set)
{
    struct queue_row *row = set->row;
    struct rate rate = set->queue->rate;
    int64_t now_ms = set->txn->now_ms;

    if (!rate_is_limited(rate))
        return 0;

    int64_t clock_us = rate_spend(rate, row->rate_clock_us, now_ms, (int64_t)set->taken.count);

    if (set->taken.count > 0 || clock_us < row->rate_clock_us) {
        row->rate_clock_us = clock_us;
        queue_store_update(set->txn, row);
    }
    return rate_wait_ms(rate, clock_us, now_ms);
}

int64_t lease_set_close(struct lease_set *set)
{
    if (set->row == NULL)
        return UNLIMITED;

    int64_t paused_ms = set->row->paused_until - set->txn->now_ms;
    bool was_cut_short = set->taken_bytes >= LEASE_SET_MAX_BYTES;

    set->limit_delay_ms = max_i64(paused_ms, charge_rate(set));
    jobs_save(set->jobs, set->txn, &set->taken);
    jobs_save(set->jobs, set->txn, &set->not_leased);
    lease_recovery_watch(set->jobs, set->txn, &set->taken);

    /* Other nodes skipped these jobs while they were locked here, so they must be woken. A runner
     * needs no signal: it locks its queue, and leaves jobs only when it has no free slot. */
    if (set->next < set->due.count && (set->queue->handler == NULL || was_cut_short))
        jobs_signal_queue(set->txn, set->row->tenant, set->row->name);

    if (set->limit_delay_ms > 0)
        return set->limit_delay_ms;
    if (set->has_only_locked && set->taken.count == 0)
        return LOCKED_JOB_PAUSE_MS;
    return set->may_have_more || set->not_leased.count > 0 ? 0 : UNLIMITED;
}

void lease_set_extend_wait(const struct lease_set *set, struct op *op)
{
    if (set->has_only_locked && !op->has_run)
        op->wait_until_ms = max_i64(op->wait_until_ms, clock_steady_ms() + LOCKED_JOB_PAUSE_MS);
}
