/* Reserving. All who watch a tube in one commit share one read of it, and each gets the most urgent
 * job among the tubes that it watches. */
#include "core/jobs/lease_set.h"
#include "transports/beanstalk/operations/command_op.h"
#include "transports/beanstalk/operations/job_meta.h"
#include "transports/beanstalk/protocol/reply.h"

/* One tube, within a commit. */
struct stall {
    const char *tenant;
    const char *tube;
    size_t watchers;
    struct offer offer;
    int64_t look_again_ms;
};

/* One order, within a commit. */
struct shopper {
    struct order *order;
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

static struct shopper *enter(struct market *market, struct order *order)
{
    struct shopper *shopper = arena_alloc(market->txn->arena, sizeof *shopper);

    *shopper = (struct shopper){ .order = order, .stalls = list_in(market->txn->arena) };
    order->hold = (struct hold){ 0 };
    if (order->op.has_waited && order->has_hung_up)
        return shopper;

    /* A job that is reserved now may end while no server is there to take its `delete`. */
    if (market->jobs->is_winding_down)
        return shopper;

    LIST_EACH (const char, tube, &order->watched) {
        if (jobs_queue(market->jobs, order->tenant, tube)->url != NULL)
            continue; /* bida pushes its jobs */

        struct stall *stall = stall_of(market, order->tenant, tube);

        stall->watchers++;
        list_append(&shopper->stalls, stall);
    }
    return shopper;
}

static void take_best(struct market *market, struct shopper *shopper)
{
    struct offer *best = NULL;

    LIST_EACH (struct stall, stall, &shopper->stalls) {
        const struct job *next = offer_peek(&stall->offer);

        if (next != NULL && (best == NULL || job_goes_before(next, offer_peek(best))))
            best = &stall->offer;
    }
    if (best == NULL)
        return;

    struct ticket ticket = ticket_of(market->jobs, offer_peek(best));

    shopper->job = offer_take(best, ticket.ttr * SECOND_MS);
    order_hold(shopper->order, market->txn, shopper->job, ticket);
}

static void answer_or_wait(struct txn *txn, const struct shopper *shopper)
{
    struct order *order = shopper->order;
    int64_t look_again_ms = UNLIMITED;
    bool was_cut_short = false;

    if (shopper->job != NULL) {
        reply_job(&order->op.reply, "RESERVED", shopper->job->id, shopper->job->payload);
        return;
    }
    LIST_EACH (struct stall, stall, &shopper->stalls) {
        look_again_ms = min_i64(look_again_ms, stall->look_again_ms);
        was_cut_short = was_cut_short || stall->offer.taken_bytes >= OFFER_MAX_BYTES;
    }

    bool may_wait = txn_may_wait(txn, &order->op) || (was_cut_short && !txn->is_stopping);
    uint64_t topic = order->watched.count == 1
                         ? queue_topic(order->tenant, list_first(order->watched))
                         : any_queue_topic(order->tenant);

    order->was_stopped = txn->is_stopping;
    if (may_wait && !order->has_hung_up)
        txn_wait(&order->op, topic, look_again_ms);
    else if (order->ends_near_deadline && !order->has_hung_up && !order->was_stopped)
        reply_line(&order->op.reply, "DEADLINE_SOON");
    else
        reply_line(&order->op.reply, "TIMED_OUT");
}

static void run_reserves(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_first(*ops);
    struct market market = { first->context, txn, map_in(txn->arena), list_in(txn->arena) };
    struct list shoppers = list_in(txn->arena);

    LIST_EACH (struct order, order, ops)
        list_append(&shoppers, enter(&market, order));
    LIST_EACH (struct stall, stall, &market.stalls)
        offer_open(&stall->offer, market.jobs, txn, stall->tenant, stall->tube, stall->watchers);
    LIST_EACH (struct shopper, shopper, &shoppers)
        take_best(&market, shopper);

    LIST_EACH (struct stall, stall, &market.stalls) {
        offer_load_payloads(&stall->offer);
        stall->look_again_ms = offer_close(&stall->offer);
    }
    LIST_EACH (struct shopper, shopper, &shoppers)
        answer_or_wait(txn, shopper);
}

const struct op_kind reserve_kind = { .stage = STAGE_LEASE, .run_all = run_reserves };
