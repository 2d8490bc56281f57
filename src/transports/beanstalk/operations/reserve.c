/* Reserving. All who watch a tube in one commit share one read of it, and each gets the most urgent
 * job among the tubes that it watches. */
#include "core/jobs/lease_set.h"
#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/protocol/reply.h"

/* One tube, within a commit. */
struct stall {
    const char *tenant;
    const char *tube;
    size_t watchers;
    struct lease_set lease_set;
    int64_t peek_again_ms;
};

/* One order, within a commit. */
struct shopper {
    struct command_op *command_op;
    struct list stalls;
    struct job *job;
};

struct market {
    struct jobs *jobs;
    struct txn *txn;
    struct map stalls_by_name;
    struct list stalls;
};

static struct stall *stall_of(struct market *market, const char *tenant, const char *tube)
{
    struct queue_key room;
    struct slice key = queue_key(&room, tenant, tube);
    struct stall *stall = map_get(&market->stalls_by_name, key);

    if (stall == NULL) {
        stall = arena_alloc(market->txn->arena, sizeof *stall);
        *stall = (struct stall){ .tenant = tenant, .tube = tube };
        map_put(&market->stalls_by_name, key, stall);
        list_append(&market->stalls, stall);
    }
    return stall;
}

static struct shopper *enter(struct market *market, struct command_op *command_op)
{
    struct shopper *shopper = arena_alloc(market->txn->arena, sizeof *shopper);

    *shopper = (struct shopper){ .command_op = command_op, .stalls = list_in(market->txn->arena) };
    command_op->reservation = (struct reservation){ 0 };
    if (command_op->op.has_waited && command_op->has_hung_up)
        return shopper;

    /* A job that is reserved now may end while no server is there to take its `delete`. */
    if (market->jobs->is_winding_down)
        return shopper;

    LIST_EACH (const char, tube, &command_op->watched) {
        if (jobs_queue(market->jobs, command_op->tenant, tube)->url != NULL)
            continue; /* bida pushes its jobs */

        struct stall *stall = stall_of(market, command_op->tenant, tube);

        stall->watchers++;
        list_append(&shopper->stalls, stall);
    }
    return shopper;
}

static void take_best(struct market *market, struct shopper *shopper)
{
    struct lease_set *best = NULL;

    LIST_EACH (struct stall, stall, &shopper->stalls) {
        const struct job *next = lease_set_peek(&stall->lease_set);

        if (next != NULL && (best == NULL || job_goes_before(next, lease_set_peek(best))))
            best = &stall->lease_set;
    }
    if (best == NULL)
        return;

    struct job_meta ticket = job_meta_of(market->jobs, lease_set_peek(best));

    shopper->job = lease_set_take(best, ticket.ttr * SECOND_MS);
    command_op_reservation(shopper->command_op, market->txn, shopper->job, ticket);
}

static void answer_or_wait(struct txn *txn, const struct shopper *shopper)
{
    struct command_op *command_op = shopper->command_op;
    int64_t peek_again_ms = UNLIMITED;
    bool was_cut_short = false;

    if (shopper->job != NULL) {
        reply_job(&command_op->op.reply, "RESERVED", shopper->job->id, shopper->job->payload);
        return;
    }
    LIST_EACH (struct stall, stall, &shopper->stalls) {
        peek_again_ms = min_i64(peek_again_ms, stall->peek_again_ms);
        was_cut_short = was_cut_short || stall->lease_set.taken_bytes >= LEASE_SET_MAX_BYTES;
    }

    bool may_wait = txn_may_wait(txn, &command_op->op) || (was_cut_short && !txn->is_stopping);
    uint64_t topic = command_op->watched.count == 1
                         ? queue_wait_key(command_op->tenant, list_first(command_op->watched))
                         : any_queue_wait_key(command_op->tenant);

    command_op->was_stopped = txn->is_stopping;
    if (may_wait && !command_op->has_hung_up)
        txn_wait(&command_op->op, topic, peek_again_ms);
    else if (command_op->ends_near_deadline && !command_op->has_hung_up && !command_op->was_stopped)
        reply_line(&command_op->op.reply, "DEADLINE_SOON");
    else
        reply_line(&command_op->op.reply, "TIMED_OUT");
}

static void run_reserves(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct market market = { first->context, txn, map_in(txn->arena), list_in(txn->arena) };
    struct list shoppers = list_in(txn->arena);

    LIST_EACH (struct command_op, command_op, ops)
        list_append(&shoppers, enter(&market, command_op));
    LIST_EACH (struct stall, stall, &market.stalls)
        lease_set_open(&stall->lease_set, market.jobs, txn, stall->tenant, stall->tube,
                       stall->watchers);
    LIST_EACH (struct shopper, shopper, &shoppers)
        take_best(&market, shopper);

    LIST_EACH (struct stall, stall, &market.stalls) {
        lease_set_load_payloads(&stall->lease_set);
        stall->peek_again_ms = lease_set_close(&stall->lease_set);
    }
    LIST_EACH (struct shopper, shopper, &shoppers)
        answer_or_wait(txn, shopper);
}

const struct op_kind reserve_kind = { .stage = STAGE_LEASE, .run_all = run_reserves };
