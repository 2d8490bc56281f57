/* The routes that claim a share and list claims. */
#include "base/crypto.h"
#include "base/hash.h"
#include "base/json/write.h"
#include "base/net/ip.h"
#include "core/api/customer_errors.h"
#include "core/blocks/rate_limiter.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

/* This leaves room for a proxy's list of addresses, so that such a list gets a clearer error. */
#define IP_FIELD_MAX_SIZE 1000

/* This runs before the engine sees the request, so that a flood costs the store nothing. */
static void apply_rate_limiter(struct request *request, const struct claim_request *asked,
                               const struct ip *ip)
{
    const struct packets *packets = AS_FEATURE(packets, request->op.context);
    uint64_t key = hash_bytes(packets->rate_limiter_salt, slice_of(asked->packet_name));
    int64_t wait_ms = rate_limiter_acquire(packets->rate_limiter, hash_bytes(key, ip_network(ip)),
                                           clock_steady_ms());

    if (wait_ms == 0)
        return;

    struct buf window = buf_in(request->arena);

    duration_format(&window, packets->ip_window_ms);
    err_set(&request->op.err, RC_TOO_MANY,
            "this IP address has tried to claim the packet %" PRId64
            " times in %s, which is the limit",
            packets->ip_max, buf_text(&window));
    request->op.err.retry_after_ms = wait_ms;
}

static void name_blocks(const struct request *request, struct claim_request *asked)
{
    const char *targets[BLOCK_KIND_COUNT] = {
        [BLOCK_USER] = asked->user,
        [BLOCK_IP] = asked->ip,
        [BLOCK_DEVICE] = asked->device,
    };

    for (enum block_kind kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
        if (targets[kind] != NULL) {
            asked->block_names[kind] =
                block_name(request->arena, request->caller->tenant, kind, targets[kind]);
        }
    }
}

static void write_claim(struct request *request)
{
    const struct packets *packets = AS_FEATURE(packets, request->op.context);
    const struct claim_request *asked = INPUT_OF(claim_request, &request->op);
    const struct claim *claim = &asked->answer;
    struct buf *out = &request->op.reply;

    json_begin_object(out, NULL);
    json_put_text(out, "packet", request->params[0]);
    json_put_text(out, "user", asked->user);
    json_put_int(out, "seq", claim->seq);
    if (packets->encryptor == NULL) {
        json_put_int(out, "amount", claim->amount);
    } else {
        struct slice digits = slice_of(arena_printf(out->arena, "%" PRId64, claim->amount));
        struct slice encrypted = crypto_encrypt(out->arena, packets->encryptor, digits);

        json_put_text(out, "amount_encrypted", base64_encode(out->arena, encrypted));
    }
    json_put_time(out, "claimed_at", claim->claimed_at);
    if (!request->op.has_created && asked->wants_chinese)
        json_put_text(out, "message", CUSTOMER_REPEATED);
    json_end_object(out);
}

static void read_claim(struct request *request, struct fields *body)
{
    const struct packets *packets = AS_FEATURE(packets, request->op.context);
    struct claim_request *asked = NEW_INPUT(claim_request, request);
    struct ip ip;

    asked->packet_name = route_read_packet(request);
    request->op.row_key = hash_bytes(0, slice_of(asked->packet_name));
    asked->user = fields_text(body, "user", CLAIMANT_MAX_SIZE);
    asked->device = fields_text(body, "device", CLAIMANT_MAX_SIZE);
    asked->wants_chinese = customer_reads_chinese(request);
    fields_require(body, "user");

    const char *address = fields_text(body, "ip", IP_FIELD_MAX_SIZE);

    if (address != NULL && ip_parse(address, &ip))
        asked->ip = ip_text(request->arena, &ip);
    else if (address != NULL)
        fields_refuse(body, "ip", IP_RULE);
    name_blocks(request, asked);

    /* RSA costs several times as much as the claim, and would hold up the engine's other work. */
    if (packets->encryptor != NULL)
        request->write_reply = write_claim;

    if (fields_close(body) == RC_OK && asked->ip != NULL && packets->rate_limiter != NULL)
        apply_rate_limiter(request, asked, &ip);
}

static void answer_claim(struct txn *txn, struct op *op)
{
    struct claim_request *asked = INPUT_OF(claim_request, op);
    const struct claim *claim = asked->claim;

    asked->answer = (struct claim){
        .seq = claim->seq,
        .amount = claim->amount,
        .claimed_at = claim->claimed_at,
    };
    if (request_of(op)->write_reply == NULL)
        write_claim(request_of(op));
    if (op->has_created && caller_is_named_admin(request_of(op)->caller)) {
        route_log_action(
            txn, op, "claim",
            arena_printf(txn->arena, "claim %" PRId64 ", of %" PRId64, claim->seq, claim->amount));
    }
}

static void run_claims(struct txn *txn, const struct list *ops)
{
    const struct op *first = list_at(ops, 0);

    claim_group_decide(first->context, txn, ops);
    LIST_EACH (struct op, op, ops) {
        if (op->err.rc == RC_OK && !db_failed(txn->db))
            answer_claim(txn, op);
    }
}

struct claim_query {
    const char *user;
    struct page_request page;
};

static void read_list(struct request *request, struct fields *query)
{
    struct claim_query *asked = NEW_INPUT(claim_query, request);

    route_read_packet(request);
    page_refuse_empty(query, "user");
    asked->user = fields_text(query, "user", CLAIMANT_MAX_SIZE);
    asked->page = page_read(query);
}

static struct list find_claims(struct txn *txn, struct op *op, const struct packet *packet)
{
    const struct packets *packets = AS_FEATURE(packets, op->context);
    const struct claim_query *asked = INPUT_OF(claim_query, op);

    if (packet->is_pruned)
        return list_in(txn->arena);

    /* Claims are listed from the first, so the cursor is where the last page ended. */
    if (asked->user == NULL) {
        int64_t after_seq = asked->page.before_id == INT64_MAX ? 0 : asked->page.before_id;

        return claim_store_list(txn, txn->arena, packet, after_seq, asked->page.limit + 1);
    }

    struct list users = list_of(txn->arena, asked->user);
    const struct claimant_set *set = claimant_cache_lock(packets->claimant_cache, txn, packet);
    struct map by_user = claimant_cache_find_claims(txn, set, packet, &users);

    claimant_cache_unlock(packets->claimant_cache);
    return map_pick(&by_user, &users);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct claim_query *asked = INPUT_OF(claim_query, op);
    const struct packet *packet = route_find_packet(txn, op, DB_NO_LOCK);

    if (packet == NULL)
        return;

    struct list claims = find_claims(txn, op, packet);
    const struct claim *last = page_trim(&claims, asked->page.limit);

    page_begin(&op->reply);
    LIST_EACH (struct claim, claim, &claims)
        claim_view_put(&op->reply, NULL, claim, caller_is_masked(request_of(op)->caller));
    page_end_at(&op->reply, last == NULL ? 0 : last->seq);
}

static const struct op_kind claim_kind = { .run_all = run_claims };

const struct route claim_routes[] = {
    { "POST", "/v1/packets/{id}/claims", MAY_PAY, .read = read_claim, .kind = &claim_kind,
      .urgency = URGENCY_HIGH },
    { "GET", "/v1/packets/{id}/claims", MAY_READ, .read = read_list, .kind = OP_READ(run_list) },
    { 0 },
};
