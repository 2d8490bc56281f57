/* The routes that create, close, resume and show packets. */
#include "base/crypto.h"
#include "base/text/text.h"
#include "core/api/action_log.h"
#include "core/api/submitter.h"
#include "core/jobs/store/job_store.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

#define MAX_LIFETIME_MS YEAR_MS
#define MAX_OPENING_DELAY_MS YEAR_MS

/* Storing this many shares costs about as much as storing one record. */
#define SHARES_PER_WEIGHT 256

/* More shares than this would hold up the transport's thread, so another thread makes them. */
#define MOST_SHARES_MADE_AT_ONCE 10000

struct new_packet {
    struct packet terms;
    struct list share_parts; /* empty if it was found to exist */
    bool exists;
};

const char *route_read_packet(struct request *request)
{
    const char *id = request->params[0];

    if (!text_is_name(id, PACKET_ID_MAX_SIZE, PACKET_ID_PUNCTUATION)) {
        request_refuse_param(request, "id",
                             "must be 1 to 128 ASCII letters, digits and " PACKET_ID_PUNCTUATION);
    }
    return packet_name(request->arena, request->caller->tenant, id);
}

void route_refuse_missing(struct op *op)
{
    err_set(&op->err, RC_NOT_FOUND, "there is no packet %s", request_of(op)->params[0]);
}

enum rc route_refuse_frozen(struct op *op)
{
    err_coded(&op->err, RC_CONFLICT, "frozen",
              "the packet was open when the store was restored; an admin must resume or close it");
    op->err.for_customer = "红包暂时无法领取，请稍后再试";
    return op->err.rc;
}

struct packet *route_find_packet(struct txn *txn, struct op *op, enum db_locking locking)
{
    const struct request *request = request_of(op);
    const char *name = packet_name(txn->arena, request->caller->tenant, request->params[0]);
    struct packet *packet = packet_store_find(txn, name, locking);

    if (packet == NULL)
        route_refuse_missing(op);
    return packet;
}

void route_log_action(struct txn *txn, struct op *op, const char *verb, const char *reason)
{
    struct action action = action_by(txn, request_of(op), verb, reason);

    action.subject = arena_printf(txn->arena, "packets/%s", request_of(op)->params[0]);
    actions_record(txn, action);
}

static struct list make_shares(struct arena *arena, const struct packet *terms)
{
    struct arena *scratch = arena_new();
    struct random_pool pool = { .fill = crypto_fill };
    const int64_t *shares =
        split_amount(scratch, terms->split, terms->amount, terms->share_count, &pool);
    struct list parts = shares_pack(arena, shares, terms->share_count);

    arena_free(scratch);
    return parts;
}

static void run_check_exists(struct txn *txn, struct op *op)
{
    struct new_packet *made = INPUT_OF(new_packet, op);

    made->exists = packet_store_find(txn, made->terms.name, DB_NO_LOCK) != NULL;
}

/* A client that times out and asks again must not have the shares made each time. */
static void make_shares_if_new(struct request *request)
{
    struct new_packet *made = INPUT_OF(new_packet, &request->op);
    bool is_from_source = request->submitter == NULL;

    if (!is_from_source &&
        request_call(request, OP_READ(run_check_exists), new_packet, made) != RC_OK)
        return;
    if (!made->exists)
        made->share_parts = make_shares(request->arena, &made->terms);
}

static void read_terms(struct request *request, struct fields *body)
{
    struct new_packet *made = NEW_INPUT(new_packet, request);
    struct packet *terms = &made->terms;

    terms->name = route_read_packet(request);
    terms->tenant = request->caller->tenant;
    terms->id = request->params[0];
    terms->created_by = request->caller->name;
    terms->sender = fields_text(body, "sender", CLAIMANT_MAX_SIZE);
    terms->amount = fields_int(body, "amount", 1, PACKET_MAX_AMOUNT, 0);
    terms->share_count = fields_int(body, "count", 1, PACKET_MAX_SHARES, 0);
    terms->split = fields_choice(body, "split", split_names, SPLIT_COUNT, SPLIT_DOUBLE_AVERAGE);
    terms->opens_at = fields_time(body, "opens_at");
    terms->lifetime_ms = fields_duration(body, "expires_in", 1, MAX_LIFETIME_MS, DAY_MS);
    terms->payout_queue = fields_text(body, "payout_queue", QUEUE_NAME_MAX_SIZE);

    fields_require(body, "sender");
    fields_require(body, "amount");
    fields_require(body, "count");
    queue_check_name(body, "payout_queue", terms->payout_queue);
    if (terms->amount > 0 && terms->amount < terms->share_count) {
        fields_refuse(body, "amount",
                      "must be at least the count, %" PRId64
                      ", as each share is at least 1; it is in the smallest unit, such as fen",
                      terms->share_count);
    }
    if (terms->opens_at > clock_wall_ms() + MAX_OPENING_DELAY_MS)
        fields_refuse(body, "opens_at", "is more than a year from now");
    request->op.weight = 1 + (size_t)terms->share_count / SHARES_PER_WEIGHT;

    if (fields_close(body) == RC_OK && terms->share_count <= MOST_SHARES_MADE_AT_ONCE) {
        made->share_parts = make_shares(request->arena, terms);
        request->work = NULL;
    }
}

static void create(const struct packets *packets, struct txn *txn, struct packet *packet,
                   const struct list *share_parts)
{
    struct list rows = list_of(txn->arena, packet);

    packet->number = txn_new_id(txn);
    packet->created_at = txn->now_ms;
    packet->expires_at =
        txn_time_of(txn, max_i64(txn->date_ms, packet->opens_at)) + packet->lifetime_ms;
    packet->hash_salt = (int64_t)(crypto_random() >> 1);

    /* If another node is creating it too, this fails, and the next try finds theirs. */
    packet_store_write(txn, DB_INSERT, &rows);
    shares_insert(txn, packet, share_parts);

    expiry_schedule(packets, txn, packet);
    packets_count(txn, packet, COUNT_PACKETS, 1);
}

static void run_put(struct txn *txn, struct op *op)
{
    const struct packets *packets = AS_FEATURE(packets, op->context);
    const struct new_packet *made = INPUT_OF(new_packet, op);
    const struct packet *terms = &made->terms;
    struct packet *packet = packet_store_find(txn, terms->name, DB_NO_LOCK);
    const char *differing_term = packet == NULL ? NULL : packet_differing_term(packet, terms);

    if (differing_term != NULL) {
        err_set(&op->err, RC_CONFLICT,
                "the packet %s already exists with a different \"%s\"; use a new id", terms->id,
                differing_term);
        return;
    }
    if (packet == NULL && made->exists) {
        /* A failover to a replica that was behind has taken it away. */
        err_set(&op->err, RC_UNAVAILABLE, "the database is not answering");
        return;
    }
    if (packet == NULL) {
        if (terms->payout_queue != NULL &&
            !jobs_use_queue(packets->jobs, txn, terms->tenant, terms->payout_queue, &op->err))
            return;
        packet = arena_alloc(txn->arena, sizeof *packet);
        *packet = *terms;
        create(packets, txn, packet, &made->share_parts);
        if (caller_is_named_admin(request_of(op)->caller)) {
            route_log_action(txn, op, "create",
                             arena_printf(txn->arena, "%" PRId64 " in %" PRId64 " shares",
                                          packet->amount, packet->share_count));
        }
        op->has_created = true;
    }
    packet_view_put(txn, op, packet);
}

struct decision {
    const char *reason;
    bool pays_refund;
};

static void read_resume(struct request *request, struct fields *body)
{
    route_read_packet(request);
    NEW_INPUT(decision, request)->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void read_close(struct request *request, struct fields *body)
{
    read_resume(request, body);
    INPUT_OF(decision, &request->op)->pays_refund = fields_bool(body, "refund", true);
}

/* The job stays, so that the audit finds it and a person can still retry it. */
static void cancel_refund(struct txn *txn, struct op *op, const struct packet *packet)
{
    const struct packets *packets = AS_FEATURE(packets, op->context);
    struct job *refund = job_store_find(txn, packet->tenant, packet->refund_job_id, DB_LOCK);

    if (refund == NULL)
        return;
    job_cancel(refund, moment_of(txn), request_of(op)->caller->name,
               INPUT_OF(decision, op)->reason);
    jobs_save_one(packets->jobs, txn, refund);
}

static void run_close(struct txn *txn, struct op *op)
{
    const struct decision *decision = INPUT_OF(decision, op);
    struct packet *packet = route_find_packet(txn, op, DB_LOCK);

    if (packet == NULL)
        return;

    /* A frozen packet's refund is too high by the claims that are lost, so no program may cause it.
     */
    if (packet->state == PACKET_FROZEN && !caller_may(request_of(op)->caller, MAY_MANAGE)) {
        route_refuse_frozen(op);
        return;
    }
    if (packet->state == PACKET_OPEN && !decision->pays_refund) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state",
                  "only a frozen packet can be closed without its refund");
        return;
    }

    if (!packet_has_ended(packet)) {
        expiry_apply(op->context, txn, packet);
        if (!decision->pays_refund)
            cancel_refund(txn, op, packet);
        route_log_action(txn, op, "close", decision->reason);
    }
    packet_view_put(txn, op, packet);
}

static void run_resume(struct txn *txn, struct op *op)
{
    struct packet *packet = route_find_packet(txn, op, DB_LOCK);

    if (packet == NULL)
        return;
    if (packet_has_ended(packet)) {
        err_coded(&op->err, RC_CONFLICT, "wrong_state", "the packet has ended");
        return;
    }

    if (packet->state == PACKET_FROZEN) {
        struct list changed = list_of(txn->arena, packet);

        packet->state = PACKET_OPEN;
        packet_store_write(txn, DB_UPDATE, &changed);
        expiry_schedule(op->context, txn, packet); /* its own job may have ended meanwhile */
        route_log_action(txn, op, "resume", INPUT_OF(decision, op)->reason);
    }
    packet_view_put(txn, op, packet);
}

static void read_get(struct request *request, struct fields *query)
{
    (void)query;
    route_read_packet(request);
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct packet *packet = route_find_packet(txn, op, DB_NO_LOCK);

    if (packet != NULL)
        packet_view_put(txn, op, packet);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct caller *caller = request_of(op)->caller;
    const struct page_request *page = INPUT_OF(page_request, op);
    struct list packets = packet_store_list(txn, caller->tenant, *page);

    page_write_selected(txn, op, packets, offsetof(struct packet, number), packet_view_put_brief);
}

const struct route packet_routes[] = {
    { "GET", "/v1/packets", MAY_READ, .read = page_read_plain, .kind = OP_READ(run_list) },
    { "GET", "/v1/packets/{id}", MAY_READ, .read = read_get, .kind = OP_READ(run_get) },
    { "PUT", "/v1/packets/{id}", MAY_PAY, .read = read_terms, .work = make_shares_if_new,
      .pool = POOL_SHARES, .kind = OP_WRITE(run_put), .allows_sources = true },
    { "POST", "/v1/packets/{id}/close", MAY_PAY, .read = read_close, .kind = OP_WRITE(run_close),
      .urgency = URGENCY_VITAL, .allows_sources = true },
    { "POST", "/v1/packets/{id}/resume", MAY_MANAGE, .read = read_resume,
      .kind = OP_WRITE(run_resume) },
    { 0 },
};
