#include "features/packets/packets.h"
#include "features/packets/records/claimant_cache.h"
#include "features/packets/records/store.h"

/* Those who ask for one packet, in the order of their arrival. */
struct crowd {
    const char *packet_name;
    struct packet *packet; /* NULL if there is none */
    struct list ops;
    struct list users;
    struct list new_claims;
};

struct claim_group {
    const struct packets *packets;
    struct txn *txn;
    struct list crowds;
    struct map blocks;
    struct list filled_parts;
};

static struct list gather_crowds(struct txn *txn, const struct list *ops)
{
    struct list crowds = list_in(txn->arena);
    struct map by_name = map_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        struct claim_request *claim_request = INPUT_OF(claim_request, op);
        struct crowd *crowd = map_get(&by_name, slice_of(claim_request->packet_name));

        if (crowd == NULL) {
            crowd = arena_alloc(txn->arena, sizeof *crowd);
            *crowd = (struct crowd){
                .packet_name = claim_request->packet_name,
                .ops = list_in(txn->arena),
                .users = list_in(txn->arena),
                .new_claims = list_in(txn->arena),
            };
            map_put(&by_name, slice_of(claim_request->packet_name), crowd);
            list_append(&crowds, crowd);
        }
        claim_request->claim = NULL;
        list_append(&crowd->ops, op);
        list_append(&crowd->users, claim_request->user);
    }
    return crowds;
}

static struct map load_blocks(struct txn *txn, const struct list *ops)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct claim_request *claim_request = INPUT_OF(claim_request, op);

        for (size_t kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
            if (claim_request->block_names[kind] != NULL)
                list_append(&names, claim_request->block_names[kind]);
        }
    }
    return blocks_fetch(txn, &names);
}

static bool is_giving(const struct packet *packet, int64_t now_ms)
{
    return packet != NULL && packet->state == PACKET_OPEN && now_ms >= packet->opens_at;
}

static void load_packets(struct txn *txn, const struct list *crowds, enum db_locking locking)
{
    struct list names = list_in(txn->arena);
    struct list loading = list_in(txn->arena);

    LIST_EACH (struct crowd, crowd, crowds) {
        if (locking == DB_NO_LOCK || is_giving(crowd->packet, txn->now_ms)) {
            list_append(&names, crowd->packet_name);
            list_append(&loading, crowd);
        }
    }

    struct map by_name = packet_store_fetch(txn, &names, locking);

    LIST_EACH (struct crowd, crowd, &loading)
        crowd->packet = map_get(&by_name, slice_of(crowd->packet_name));
}

/* Why a user who has no share yet cannot have one; RC_OK if they can. */
static enum rc check_claim_request(const struct claim_group *claim_group,
                                   const struct packet *packet, struct op *op)
{
    const struct claim_request *claim_request = INPUT_OF(claim_request, op);
    int64_t now_ms = claim_group->txn->now_ms;

    for (size_t kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
        const char *name = claim_request->block_names[kind];

        if (name != NULL && map_get(&claim_group->blocks, slice_of(name)) != NULL) {
            return err_coded(&op->err, RC_FORBIDDEN, "blocked", "this %s is on the block list",
                             block_kind_names[kind]);
        }
    }
    if (packet->state == PACKET_EMPTY)
        return err_coded(&op->err, RC_CONFLICT, "sold_out", "every share has been claimed");
    if (packet->state == PACKET_EXPIRED || now_ms >= packet->expires_at)
        return err_set(&op->err, RC_GONE, "the packet has expired");
    if (now_ms >= packet->opens_at)
        return RC_OK;

    struct buf opening = buf_in(claim_group->txn->arena);

    time_format(&opening, packet->opens_at);
    return err_coded(&op->err, RC_CONFLICT, "not_open", "the packet opens at %s",
                     buf_text(&opening));
}

static void add_to_claimant_set(struct claim_group *claim_group, struct claimant_set *roll,
                                struct packet *packet, const char *user)
{
    struct arena *arena = claim_group->txn->arena;

    claimant_set_add(roll, claimant_set_mark(packet->roll_salt, user));
    packet->roll_sum = roll->sum;
    if (roll->count % SHARES_A_PART != 0)
        return;

    struct share_part *part = arena_zalloc(arena, sizeof *part);

    part->packet_number = packet->number;
    part->part = roll->count / SHARES_A_PART - 1;
    part->marks = claimant_set_pack(roll, arena, roll->count - SHARES_A_PART, SHARES_A_PART);
    list_append(&claim_group->filled_parts, part);
}

/* NULL if the share is not one that the packet can pay. */
static struct claim *award(struct txn *txn, struct packet *packet, struct op *op, int64_t share)
{
    const struct claim_request *claim_request = INPUT_OF(claim_request, op);
    struct claim *claim = arena_alloc(txn->arena, sizeof *claim);

    if (!packet_can_pay(packet, share)) {
        err_set(&op->err, RC_INTERNAL, "the packet's rows do not add up; run: bida audit");
        return NULL;
    }
    *claim = (struct claim){ .user_id = claim_request->user,
                             .ip = claim_request->ip,
                             .device = claim_request->device };
    packet_award(packet, claim, share, txn->now_ms);
    op->has_created = true;
    return claim;
}

static void serve(struct claim_group *claim_group, struct crowd *crowd, struct claimant_set *roll)
{
    struct txn *txn = claim_group->txn;
    struct packet *packet = crowd->packet;
    struct map by_user = claimant_cache_find_claims(txn, roll, packet, &crowd->users);
    const int64_t *shares = NULL;

    LIST_EACH (struct op, op, &crowd->ops) {
        struct claim_request *claim_request = INPUT_OF(claim_request, op);

        claim_request->claim = map_get(&by_user, slice_of(claim_request->user));
        if (claim_request->claim != NULL || check_claim_request(claim_group, packet, op) != RC_OK)
            continue;

        if (shares == NULL) {
            shares = shares_read(txn, txn->arena, packet, packet->claimed_count,
                                 (int64_t)crowd->ops.count);
        }
        claim_request->claim = award(txn, packet, op, shares[crowd->new_claims.count]);
        if (claim_request->claim != NULL) {
            map_put(&by_user, slice_of(claim_request->user), claim_request->claim);
            list_append(&crowd->new_claims, claim_request->claim);
            add_to_claimant_set(claim_group, roll, packet, claim_request->user);
        }
    }
}

static void decide(struct claim_group *claim_group, struct crowd *crowd)
{
    struct claimant_cache *claimant_cache = claim_group->packets->claimant_cache;

    if (crowd->packet == NULL) {
        LIST_EACH (struct op, op, &crowd->ops)
            route_refuse_missing(op);
    } else if (crowd->packet->is_pruned) {
        serve(claim_group, crowd, &(struct claimant_set){ 0 });
    } else {
        serve(claim_group, crowd,
              claimant_cache_borrow(claimant_cache, claim_group->txn, crowd->packet));
        claimant_cache_give_back(claimant_cache);
    }
}

static void store(const struct claim_group *claim_group)
{
    struct txn *txn = claim_group->txn;
    struct list changed = list_in(txn->arena);
    struct list claims = list_in(txn->arena);
    struct list payouts = list_in(txn->arena);

    LIST_EACH (struct crowd, crowd, &claim_group->crowds) {
        struct packet *packet = crowd->packet;

        /* Whoever has been told that it expired must not then see someone else win. */
        if (is_giving(packet, txn->now_ms) && txn->now_ms >= packet->expires_at)
            expiry_apply(claim_group->packets, txn, packet);
        if (crowd->new_claims.count == 0)
            continue;

        LIST_EACH (struct claim, claim, &crowd->new_claims) {
            claim->payout_job_id = payout_add(txn, &payouts, packet, claim);
            list_append(&claims, claim);
        }
        list_append(&changed, packet);
        packets_count(txn, packet, COUNT_CLAIMS, (int64_t)crowd->new_claims.count);
    }

    claim_store_insert(txn, &claims);
    shares_write_marks(txn, &claim_group->filled_parts);
    packet_store_write(txn, DB_UPDATE, &changed);
    jobs_save(claim_group->packets->jobs, txn, &payouts);
}

void claim_group_decide(const struct packets *packets, struct txn *txn, const struct list *ops)
{
    struct claim_group claim_group = {
        .packets = packets,
        .txn = txn,
        .crowds = gather_crowds(txn, ops),
        .blocks = load_blocks(txn, ops),
        .filled_parts = list_in(txn->arena),
    };

    /* A packet that has ended never changes again, so the crowd that comes late needs no lock. */
    load_packets(txn, &claim_group.crowds, DB_NO_LOCK);
    if (db_is_shared(txn->db))
        load_packets(txn, &claim_group.crowds, DB_LOCK);

    LIST_EACH (struct crowd, crowd, &claim_group.crowds)
        decide(&claim_group, crowd);
    store(&claim_group);
}
