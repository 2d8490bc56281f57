#include "core/jobs/lease_set.h"
#include "core/jobs/runner/circuit.h"
#include "core/jobs/waitlist.h"

/* How long after an attempt's own time-out its verdict may take to reach the store. */
#define LEASE_MARGIN_MS (10 * SECOND_MS)

/* A blocked job leaves its slot to the next job, in another round. A round costs a few queries. */
#define MAX_ROUNDS 32

#define MAX_LISTS 64

/* A job whose `within` is shorter is not woken more often than this, just to be blocked again. */
#define SHORTEST_BLOCK_MS MINUTE_MS

/* A waitlist, as this step has seen it. */
struct open_list {
    struct waitlist row;
    int64_t stored_check_at; /* -1 if it was not read */
    bool has_more;           /* it has more jobs than were read */
    bool is_empty;
    bool is_stalled; /* its first job cannot go */
    bool wants_sample;
    bool was_sampled;
};

struct runner_step {
    struct runner *runner;
    struct txn *txn;
    struct lease_set lease_set;
    struct list lists;
    struct map lists_by_id;
    bool is_queue_stalled; /* its first due job stays where it is */
    int64_t delay_ms;
};

static void run_again_in(struct runner_step *step, int64_t delay_ms)
{
    step->delay_ms = min_i64(step->delay_ms, max_i64(0, delay_ms));
}

static struct open_list *list_for(struct runner_step *step, int64_t id)
{
    struct open_list *list = map_get_id(&step->lists_by_id, id);

    if (list == NULL) {
        list = arena_alloc(step->txn->arena, sizeof *list);
        *list = (struct open_list){
            .row = { .id = id, .tenant = step->runner->tenant, .queue = step->runner->queue->name },
            .stored_check_at = -1,
        };
        map_put_id(&step->lists_by_id, id, list);
        list_append(&step->lists, list);
    }
    return list;
}

static void read_waitlists(struct runner_step *step)
{
    const struct runner *runner = step->runner;
    struct txn *txn = step->txn;
    size_t limit = min_size(runner->list_read_limit, step->lease_set.limit);
    struct list rows = waitlists_of(txn, runner->tenant, runner->queue->name, MAX_LISTS);
    struct list blocked = list_in(txn->arena);

    LIST_EACH (struct waitlist, row, &rows) {
        if (row->check_at > txn->now_ms) {
            run_again_in(step, row->check_at - txn->now_ms);
            break;
        }

        struct open_list *list = list_for(step, row->id);
        size_t count;
        struct list first = waitlist_first_jobs(txn, row->id, limit, &count);

        list->stored_check_at = row->check_at;
        list->is_empty = count == 0;
        list->has_more = count == limit;
        LIST_EACH (struct job, job, &first)
            list_append(&blocked, job);
    }
    if (step->lists.count == MAX_LISTS)
        run_again_in(step, SECOND_MS);
    lease_set_add(&step->lease_set, &blocked);
}

static void give_up(struct runner_step *step, struct job *job, const struct health *health)
{
    const char *error = arena_printf(
        step->txn->arena, "its destination was still down when \"within\" had passed: %s",
        health->error);
    bool may_have_arrived = job->error_class == CLASS_UNKNOWN;

    job_refuse(job, moment_of(step->txn), may_have_arrived ? CLASS_UNKNOWN : CLASS_TRANSIENT,
               error);
}

/* Returns until when the job may stay on a waitlist. Time that the job spent in a backlog before an
 * outage does not count, or a short outage would fail the whole of an old backlog. */
static int64_t blocked_until(const struct runner_step *step, const struct job *job,
                             const struct wait_reason *reason)
{
    int64_t within_ms = jobs_policy(step->runner->jobs, step->txn, job).within_ms;

    if (reason->is_outage)
        return min_i64(max_i64(job->first_due_at, reason->health->changed_at) + within_ms,
                       UNLIMITED);
    return min_i64(step->txn->now_ms + max_i64(within_ms, SHORTEST_BLOCK_MS), UNLIMITED);
}

void runner_block(struct runner *runner, struct job *job, struct wait_reason reason)
{
    struct runner_step *step = runner->step;
    int64_t id = waitlist_id(runner->tenant, runner->queue->name, reason.key);
    int64_t until_ms = blocked_until(step, job, &reason);
    bool was_sample = job->is_sample;

    job_undo_start(job);
    if (until_ms <= step->txn->now_ms) {
        give_up(step, job, reason.health);
        return;
    }

    run_again_in(step, reason.wait_ms);
    if (reason.blocks_queue && !reason.is_outage && job->waitlist_id == 0) {
        step->is_queue_stalled = true;
        return;
    }

    /* On another list it would be no sample, so the next step would only move it back. */
    if (was_sample && job->waitlist_id != id)
        return;

    struct open_list *list = list_for(step, id);

    list->is_empty = false;
    list->wants_sample = reason.wants_sample;
    list->row.check_at = reason.is_idle ? step->txn->now_ms + reason.wait_ms : 0;
    if (job->waitlist_id == id)
        list->is_stalled = true;
    else
        job_waitlist(job, id, until_ms);
}

/* Blocks the jobs that the queue's own destination cannot take, and returns the others. */
static struct list pass_circuit(struct runner_step *step, const struct list *started)
{
    struct list passed = list_in(step->txn->arena);
    struct wait_reason reason;

    LIST_EACH (struct job, job, started) {
        if (circuit_admits(step->runner->circuit, job, &reason)) {
            circuit_pass(step->runner->circuit, job);
            list_append(&passed, job);
        } else {
            reason.key = "";
            reason.blocks_queue = true;
            runner_block(step->runner, job, reason);
        }
    }
    return passed;
}

static void call_handler(struct runner_step *step, struct list started)
{
    struct runner *runner = step->runner;
    const struct queue *queue = runner->queue;
    struct list circuits = list_in(step->txn->arena);

    if (queue->destination.name != NULL) {
        struct list destinations = list_of(step->txn->arena, &queue->destination);

        circuits = circuits_open(runner, step->txn, &destinations);
        runner->circuit = list_at(&circuits, 0);
        started = pass_circuit(step, &started);
    }
    jobs_load_work(runner->jobs, step->txn, &started);
    if (started.count > 0 && !db_failed(step->txn->db))
        queue->handler->start(queue->handler_context, runner, step->txn, &started);
    circuits_close(&circuits);
}

static bool is_behind_a_blocked_one(const struct runner_step *step, const struct job *job)
{
    if (job->waitlist_id == 0)
        return step->is_queue_stalled;

    const struct open_list *list = map_get_id(&step->lists_by_id, job->waitlist_id);

    return list->is_stalled && !job->is_sample;
}

/* Starts as many of the next jobs as there are slots for. */
static struct list start_round(struct runner_step *step)
{
    struct list started = list_in(step->txn->arena);
    int64_t lease_ms = step->runner->queue->timeout_ms + LEASE_MARGIN_MS;
    const struct job *next;

    while ((next = lease_set_peek(&step->lease_set)) != NULL) {
        if (is_behind_a_blocked_one(step, next))
            step->lease_set.next++;
        else
            list_append(&started, lease_set_take(&step->lease_set, lease_ms));
    }
    return started;
}

/* Takes from each stalled list one job that has never failed, which may still go as a probe. */
static void add_samples(struct runner_step *step)
{
    LIST_EACH (struct open_list, list, &step->lists) {
        if (!list->is_stalled || !list->wants_sample || list->was_sampled)
            continue;

        struct job *job = waitlist_lock_newest_untried(step->txn, list->row.id);

        list->was_sampled = true;
        if (job != NULL) {
            job->is_sample = true;
            lease_set_add_first(&step->lease_set, job);
        }
    }
}

static void run_rounds(struct runner_step *step)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        struct list started = start_round(step);

        if (started.count == 0 || db_failed(step->txn->db))
            return;
        call_handler(step, started);
        lease_set_drop_unstarted(&step->lease_set);
        add_samples(step);
    }
    run_again_in(step, 0);
}

static void close_waitlists(struct runner_step *step)
{
    struct list emptied = list_in(step->txn->arena);
    struct list changed = list_in(step->txn->arena);
    bool has_room = step->lease_set.taken.count < step->lease_set.ordinary_limit;

    LIST_EACH (struct open_list, list, &step->lists) {
        if (list->is_empty)
            list_append(&emptied, &list->row);
        else if (list->row.check_at != list->stored_check_at)
            list_append(&changed, &list->row);

        /* The list may also have been emptied just now, which the next step finds out. */
        if (!list->is_empty && !list->is_stalled && has_room)
            run_again_in(step, list->has_more || list->stored_check_at < 0 ? 0 : SECOND_MS);
    }
    waitlists_write(step->txn, DB_DELETE, &emptied);
    waitlists_write(step->txn, DB_INSERT_OR_SET, &changed);
}

/* While a limit holds jobs back, reading the maximum in each step would be wasted. */
static size_t next_read_limit(size_t read_limit, bool is_held_back, size_t taken_count)
{
    return min_size(is_held_back ? STEP_MIN_JOBS + 2 * taken_count : 2 * read_limit, STEP_MAX_JOBS);
}

static void plan_next_step(struct runner_step *step)
{
    struct runner *runner = step->runner;
    size_t taken_count = step->lease_set.taken.count;
    bool is_any_list_stalled = false;

    LIST_EACH (struct open_list, list, &step->lists)
        is_any_list_stalled = is_any_list_stalled || list->is_stalled;

    runner->read_limit = next_read_limit(runner->read_limit, step->is_queue_stalled, taken_count);
    runner->list_read_limit =
        next_read_limit(runner->list_read_limit, is_any_list_stalled, taken_count);

    if (step->is_queue_stalled)
        step->lease_set.may_have_more = false;

    LIST_EACH (struct job, job, &step->lease_set.taken) {
        if (job->state != JOB_RUNNING && runner->queue->concurrency > 0)
            run_again_in(step, 0); /* its slot is free again */
    }
}

/* A step locks its queue. If this node froze then, the others could not send, so an idle one must
 * not take the lock. Whatever brings work signals the queue. */
static bool may_have_work(const struct runner *runner, struct txn *txn)
{
    const struct queue *queue = runner->queue;

    if (runner->jobs->is_paused && !queue->works_while_paused)
        return false;
    return job_store_has_due(txn, runner->tenant, queue->name) ||
           waitlists_of(txn, runner->tenant, queue->name, 1).count > 0;
}

int64_t step_run(struct runner *runner, struct txn *txn)
{
    if (!may_have_work(runner, txn))
        return UNLIMITED;

    const struct queue *queue = runner->queue;
    struct runner_step step = {
        .runner = runner,
        .txn = txn,
        .lists = list_in(txn->arena),
        .lists_by_id = map_in(txn->arena),
        .delay_ms = UNLIMITED,
    };

    lease_set_open(&step.lease_set, runner->jobs, txn, runner->tenant, queue->name,
                   runner->read_limit);
    if (step.lease_set.limit > 0 && queue->concurrency > 0)
        read_waitlists(&step);

    runner->step = &step;
    run_rounds(&step);
    runner->step = NULL;
    runner->circuit = NULL;

    close_waitlists(&step);
    plan_next_step(&step);

    int64_t lease_delay_ms = lease_set_close(&step.lease_set);

    /* While the queue's own rate or pause stops it, an earlier step could do nothing. */
    return step.lease_set.limit_delay_ms > 0 ? lease_delay_ms
                                             : min_i64(step.delay_ms, lease_delay_ms);
}
