#include "core/jobs/runner/step.h"

#include "core/jobs/lease_set.h"
#include "core/jobs/waitlist.h"

/* How long after an attempt's own time-out its verdict may take to reach the store. */
#define LEASE_MARGIN_MS (10 * SECOND_MS)

/* A job that is blocked leaves its slot to the next, in another round. Each costs a few queries. */
#define MOST_ROUNDS 32

#define MOST_LISTS 64

/* A job whose `within` is shorter is not woken more often than this, just to be blocked again. */
#define SHORTEST_BLOCK_MS MINUTE_MS

/* A waitlist, as this turn has seen it. */
struct open_list {
    struct waitlist row;
    int64_t stored_look_at; /* -1 if it was not read */
    bool has_more;          /* than were read */
    bool is_empty;
    bool is_stalled; /* its first job cannot go */
    bool wants_sample;
    bool was_sampled;
};

struct lane_turn {
    struct lane *lane;
    struct txn *txn;
    struct offer offer;
    struct list lists;
    struct map lists_by_id;
    struct circuit *circuit;
    bool is_queue_stalled; /* its first due job stays where it is */

    int64_t delay_ms;
};

static void look_again_in(struct lane_turn *turn, int64_t delay_ms)
{
    turn->delay_ms = min_i64(turn->delay_ms, max_i64(0, delay_ms));
}

static struct open_list *list_for(struct lane_turn *turn, int64_t id)
{
    struct open_list *list = map_get_id(&turn->lists_by_id, id);

    if (list == NULL) {
        list = arena_alloc(turn->txn->arena, sizeof *list);
        *list = (struct open_list){
            .row = { .id = id, .tenant = turn->lane->tenant, .queue = turn->lane->queue->name },
            .stored_look_at = -1,
        };
        map_put_id(&turn->lists_by_id, id, list);
        list_append(&turn->lists, list);
    }
    return list;
}

static void read_waitlists(struct lane_turn *turn)
{
    const struct lane *lane = turn->lane;
    struct txn *txn = turn->txn;
    size_t limit = min_size(lane->list_read_limit, turn->offer.limit);
    struct list rows = waitlists_of(txn, lane->tenant, lane->queue->name, MOST_LISTS);
    struct list blocked = list_in(txn->arena);

    LIST_EACH (struct waitlist, row, &rows) {
        if (row->look_at > txn->now_ms) {
            look_again_in(turn, row->look_at - txn->now_ms);
            break;
        }

        struct open_list *list = list_for(turn, row->id);
        size_t count;
        struct list first = waitlist_first_jobs(txn, row->id, limit, &count);

        list->stored_look_at = row->look_at;
        list->is_empty = count == 0;
        list->has_more = count == limit;
        LIST_EACH (struct job, job, &first)
            list_append(&blocked, job);
    }
    if (turn->lists.count == MOST_LISTS)
        look_again_in(turn, SECOND_MS);
    offer_add(&turn->offer, &blocked);
}

static void give_up(struct lane_turn *turn, struct job *job, const struct health *health)
{
    const char *error = arena_printf(
        turn->txn->arena, "its destination was still down when \"within\" had passed: %s",
        health->error);
    bool may_have_arrived = job->error_class == CLASS_UNKNOWN;

    job_refuse(job, moment_of(turn->txn), may_have_arrived ? CLASS_UNKNOWN : CLASS_TRANSIENT,
               error);
}

/* Until when the job may stay on a waitlist. An outage does not take the time that the job spent in
 * a backlog before it, or a short one would fail a whole backlog that is old. */
static int64_t blocked_until(const struct lane_turn *turn, const struct job *job,
                             const struct blockage *block)
{
    int64_t within_ms = jobs_policy(turn->lane->jobs, turn->txn, job).within_ms;

    if (block->is_outage)
        return min_i64(max_i64(job->first_due_at, block->health->changed_at) + within_ms,
                       UNLIMITED);
    return min_i64(turn->txn->now_ms + max_i64(within_ms, SHORTEST_BLOCK_MS), UNLIMITED);
}

void lane_block(struct lane *lane, struct job *job, struct blockage block)
{
    struct lane_turn *turn = lane->turn;
    int64_t id = waitlist_id(lane->tenant, lane->queue->name, block.key);
    int64_t until_ms = blocked_until(turn, job, &block);

    job_put_back(job);
    if (until_ms <= turn->txn->now_ms) {
        give_up(turn, job, block.health);
        return;
    }

    look_again_in(turn, block.wait_ms);
    if (block.holds_all && !block.is_outage && job->waitlist_id == 0) {
        turn->is_queue_stalled = true;
        return;
    }

    struct open_list *list = list_for(turn, id);

    list->is_empty = false;
    list->wants_sample = block.wants_sample;
    list->row.look_at = block.is_idle ? turn->txn->now_ms + block.wait_ms : 0;
    if (job->waitlist_id == id) {
        list->is_stalled = true;
    } else {
        job_block(job, id, until_ms);
    }
}

const struct circuit *turn_circuit(const struct lane_turn *turn)
{
    return turn->circuit;
}

/* Blocks the jobs that the queue's own destination cannot take, and gives the others. */
static struct list pass_circuit(struct lane_turn *turn, const struct list *started)
{
    struct list passed = list_in(turn->txn->arena);
    struct blockage block;

    LIST_EACH (struct job, job, started) {
        if (circuit_admits(turn->circuit, job, &block)) {
            circuit_pass(turn->circuit, job);
            list_append(&passed, job);
        } else {
            block.key = "";
            block.holds_all = true;
            lane_block(turn->lane, job, block);
        }
    }
    return passed;
}

static void hand_over(struct lane_turn *turn, struct list started)
{
    struct lane *lane = turn->lane;
    const struct queue *queue = lane->queue;
    struct list circuits = list_in(turn->txn->arena);

    if (queue->destination.name != NULL) {
        struct list destinations = list_of(turn->txn->arena, &queue->destination);

        circuits = circuits_open(lane, turn->txn, &destinations);
        turn->circuit = list_at(&circuits, 0);
        started = pass_circuit(turn, &started);
    }
    job_store_load_payloads(turn->txn, &started);
    if (started.count > 0 && !db_failed(turn->txn->db))
        queue->handler->start(queue->handler_context, lane, turn->txn, &started);
    circuits_close(&circuits);
}

static bool is_behind_a_blocked_one(const struct lane_turn *turn, const struct job *job)
{
    if (job->waitlist_id == 0)
        return turn->is_queue_stalled;

    const struct open_list *list = map_get_id(&turn->lists_by_id, job->waitlist_id);

    return list->is_stalled && !job->is_sample;
}

/* Starts as many of the next jobs as there are slots for. */
static struct list start_round(struct lane_turn *turn)
{
    struct list started = list_in(turn->txn->arena);
    const struct job *next;

    while ((next = offer_peek(&turn->offer)) != NULL) {
        if (is_behind_a_blocked_one(turn, next))
            offer_skip(&turn->offer);
        else
            list_append(&started,
                        offer_take(&turn->offer, turn->lane->queue->timeout_ms + LEASE_MARGIN_MS));
    }
    return started;
}

/* Offers, from each list that is stalled, the job that may go in spite of that. */
static void add_samples(struct lane_turn *turn)
{
    struct txn *txn = turn->txn;

    LIST_EACH (struct open_list, list, &turn->lists) {
        if (!list->is_stalled || !list->wants_sample || list->was_sampled)
            continue;

        int64_t job_id = waitlist_newest_untried(txn, list->row.id);
        struct job *job = job_id == 0 ? NULL : waitlist_lock_job(txn, list->row.id, job_id);

        list->was_sampled = true;
        if (job != NULL) {
            job->is_sample = true;
            offer_add_first(&turn->offer, job);
        }
    }
}

static void run_rounds(struct lane_turn *turn)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        struct list started = start_round(turn);

        if (started.count == 0 || db_failed(turn->txn->db))
            return;
        hand_over(turn, started);
        offer_take_back(&turn->offer);
        add_samples(turn);
    }
    look_again_in(turn, 0);
}

static void close_waitlists(struct lane_turn *turn)
{
    struct list emptied = list_in(turn->txn->arena);
    struct list changed = list_in(turn->txn->arena);

    LIST_EACH (struct open_list, list, &turn->lists) {
        if (list->is_empty)
            list_append(&emptied, &list->row);
        else if (list->row.look_at != list->stored_look_at)
            list_append(&changed, &list->row);

        /* It may also have been emptied just now, which the next turn finds. */
        if (!list->is_empty && !list->is_stalled && offer_has_room(&turn->offer))
            look_again_in(turn, list->has_more || list->stored_look_at < 0 ? 0 : SECOND_MS);
    }
    waitlists_write(turn->txn, DB_DELETE, &emptied);
    waitlists_write(turn->txn, DB_INSERT_OR_SET, &changed);
}

/* While jobs are held to a pace, reading a full load each time would be wasted. */
static size_t next_read_limit(size_t read_limit, bool is_held_back, size_t taken_count)
{
    return min_size(is_held_back ? TURN_FEWEST_JOBS + 2 * taken_count : 2 * read_limit,
                    TURN_MOST_JOBS);
}

static void plan_next_turn(struct lane_turn *turn)
{
    struct lane *lane = turn->lane;
    size_t taken_count = turn->offer.taken.count;
    bool is_any_list_stalled = false;

    LIST_EACH (struct open_list, list, &turn->lists)
        is_any_list_stalled = is_any_list_stalled || list->is_stalled;

    lane->read_limit = next_read_limit(lane->read_limit, turn->is_queue_stalled, taken_count);
    lane->list_read_limit =
        next_read_limit(lane->list_read_limit, is_any_list_stalled, taken_count);

    if (turn->is_queue_stalled)
        turn->offer.may_have_more = false;

    LIST_EACH (struct job, job, &turn->offer.taken) {
        if (job->state != JOB_RUNNING && lane->queue->concurrency > 0)
            look_again_in(turn, 0); /* its slot is free again */
    }
}

int64_t turn_run(struct lane *lane, struct txn *txn)
{
    const struct queue *queue = lane->queue;
    struct lane_turn turn = {
        .lane = lane,
        .txn = txn,
        .lists = list_in(txn->arena),
        .lists_by_id = map_in(txn->arena),
        .delay_ms = UNLIMITED,
    };

    offer_open(&turn.offer, lane->jobs, txn, lane->tenant, queue->name, lane->read_limit);
    if (turn.offer.limit > 0 && queue->concurrency > 0)
        read_waitlists(&turn);

    lane->turn = &turn;
    run_rounds(&turn);
    lane->turn = NULL;

    close_waitlists(&turn);
    plan_next_turn(&turn);

    int64_t offer_ms = offer_close(&turn.offer);

    /* While the queue's own rate bars it, there is nothing to look at. */
    return turn.offer.barred_ms > 0 ? offer_ms : min_i64(turn.delay_ms, offer_ms);
}
