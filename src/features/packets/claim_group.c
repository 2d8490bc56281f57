#include "base/calendar.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

/* A subgroup has the requests for one packet, in the order of their arrival. */
struct subgroup {
    const char *packet_name;
    struct packet *packet; /* NULL if there is none */
    struct list ops;
    struct list users;
    struct list new_claims;
};

struct claim_group {
    const struct packets *packets;
    struct txn *txn;
    struct list subgroups;
    struct map blocks;
    struct list filled_parts;
};

static struct list group_by_packet(struct txn *txn, const struct list *ops)
{
    struct list subgroups = list_in(txn->arena);
    struct map by_name = map_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        struct claim_request *asked = INPUT_OF(claim_request, op);
        struct subgroup *subgroup = map_get(&by_name, slice_of(asked->packet_name));

        if (subgroup == NULL) {
            subgroup = arena_alloc(txn->arena, sizeof *subgroup);
            *subgroup = (struct subgroup){
                .packet_name = asked->packet_name,
                .ops = list_in(txn->arena),
                .users = list_in(txn->arena),
                .new_claims = list_in(txn->arena),
            };
            map_put(&by_name, slice_of(asked->packet_name), subgroup);
            list_append(&subgroups, subgroup);
        }
        asked->claim = NULL;
        list_append(&subgroup->ops, op);
        list_append(&subgroup->users, asked->user);
    }
    return subgroups;
}

static struct map load_blocks(struct txn *txn, const struct list *ops)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        const struct claim_request *asked = INPUT_OF(claim_request, op);

        for (size_t kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
            if (asked->block_names[kind] != NULL)
                list_append(&names, asked->block_names[kind]);
        }
    }
    return blocks_fetch(txn, &names);
}

static bool is_claimable(const struct packet *packet, int64_t now_ms)
{
    return packet != NULL && packet->state == PACKET_OPEN && packet_has_opened(packet, now_ms);
}

static void load_packets(struct txn *txn, const struct list *subgroups, enum db_locking locking)
{
    struct list names = list_in(txn->arena);
    struct list loading = list_in(txn->arena);

    LIST_EACH (struct subgroup, subgroup, subgroups) {
        if (locking == DB_NO_LOCK || is_claimable(subgroup->packet, txn->now_ms)) {
            list_append(&names, subgroup->packet_name);
            list_append(&loading, subgroup);
        }
    }

    struct map by_name = packet_store_fetch(txn, &names, locking);

    LIST_EACH (struct subgroup, subgroup, &loading)
        subgroup->packet = map_get(&by_name, slice_of(subgroup->packet_name));
}

/* Refuses the operation if its user, who has no share yet, may not have one. */
static enum rc check_may_claim(const struct claim_group *group, const struct packet *packet,
                               struct op *op)
{
    const struct claim_request *asked = INPUT_OF(claim_request, op);
    int64_t now_ms = group->txn->now_ms;

    for (size_t kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
        const char *name = asked->block_names[kind];

        if (name != NULL && map_get(&group->blocks, slice_of(name)) != NULL) {
            return err_coded(&op->err, RC_FORBIDDEN, "blocked", "this %s is on the block list",
                             block_kind_names[kind]);
        }
    }
    if (packet->state == PACKET_FROZEN)
        return route_refuse_frozen(op);
    if (packet->state == PACKET_EMPTY)
        return err_coded(&op->err, RC_CONFLICT, "sold_out", "every share has been claimed");
    if (packet->state == PACKET_EXPIRED || now_ms >= packet->expires_at)
        return err_set(&op->err, RC_GONE, "the packet has expired");
    if (packet_has_opened(packet, now_ms))
        return RC_OK;

    struct buf opening = buf_in(group->txn->arena);

    time_format(&opening, calendar_date_of(packet_opening_time(packet)));
    return err_coded(&op->err, RC_CONFLICT, "not_open", "the packet opens at %s",
                     buf_text(&opening));
}

static void add_to_claimant_set(struct claim_group *group, struct claimant_set *set,
                                struct packet *packet, const char *user)
{
    struct arena *arena = group->txn->arena;

    claimant_set_add(set, claimant_hash(packet->hash_salt, user));
    packet->claimant_checksum = set->checksum;
    if (set->count % SHARES_PER_PART != 0)
        return;

    struct share_part *part = arena_zalloc(arena, sizeof *part);

    part->packet_number = packet->number;
    part->part = set->count / SHARES_PER_PART - 1;
    part->hashes = claimant_set_pack(set, arena, set->count - SHARES_PER_PART, SHARES_PER_PART);
    list_append(&group->filled_parts, part);
}

/* Refuses the operation and returns NULL if the packet cannot pay the share. */
static struct claim *award(struct txn *txn, struct packet *packet, struct op *op, int64_t share)
{
    const struct claim_request *asked = INPUT_OF(claim_request, op);
    struct claim *claim = arena_alloc(txn->arena, sizeof *claim);

    if (!packet_can_pay(packet, share)) {
        err_set(&op->err, RC_INTERNAL, "the packet's rows do not add up; run: bida audit");
        return NULL;
    }
    *claim = (struct claim){ .user_id = asked->user, .ip = asked->ip, .device = asked->device };
    packet_award(packet, claim, share, txn->now_ms);
    op->has_created = true;
    return claim;
}

static void award_shares(struct claim_group *group, struct subgroup *subgroup,
                         struct claimant_set *set)
{
    struct txn *txn = group->txn;
    struct packet *packet = subgroup->packet;
    struct map by_user = claimant_cache_find_claims(txn, set, packet, &subgroup->users);
    const int64_t *shares = NULL;

    LIST_EACH (struct op, op, &subgroup->ops) {
        struct claim_request *asked = INPUT_OF(claim_request, op);

        asked->claim = map_get(&by_user, slice_of(asked->user));
        if (asked->claim != NULL || check_may_claim(group, packet, op) != RC_OK)
            continue;

        if (shares == NULL) {
            shares = shares_read(txn, txn->arena, packet, packet->claimed_count,
                                 (int64_t)subgroup->ops.count);
        }
        asked->claim = award(txn, packet, op, shares[subgroup->new_claims.count]);
        if (asked->claim != NULL) {
            map_put(&by_user, slice_of(asked->user), asked->claim);
            list_append(&subgroup->new_claims, asked->claim);
            add_to_claimant_set(group, set, packet, asked->user);
        }
    }
}

static void decide(struct claim_group *group, struct subgroup *subgroup)
{
    struct claimant_cache *cache = group->packets->claimant_cache;

    if (subgroup->packet == NULL) {
        LIST_EACH (struct op, op, &subgroup->ops)
            route_refuse_missing(op);
    } else if (subgroup->packet->is_pruned) {
        award_shares(group, subgroup, &(struct claimant_set){ 0 });
    } else {
        award_shares(group, subgroup, claimant_cache_lock(cache, group->txn, subgroup->packet));
        claimant_cache_unlock(cache);
    }
}

static void store(const struct claim_group *group)
{
    struct txn *txn = group->txn;
    struct list changed = list_in(txn->arena);
    struct list claims = list_in(txn->arena);
    struct list payouts = list_in(txn->arena);

    LIST_EACH (struct subgroup, subgroup, &group->subgroups) {
        struct packet *packet = subgroup->packet;

        /* Store the expiry now, so that nobody wins after a user was told that it has expired. */
        if (is_claimable(packet, txn->now_ms) && txn->now_ms >= packet->expires_at)
            expiry_apply(group->packets, txn, packet);
        if (subgroup->new_claims.count == 0)
            continue;

        LIST_EACH (struct claim, claim, &subgroup->new_claims) {
            claim->payout_job_id = payout_add(txn, &payouts, packet, claim);
            list_append(&claims, claim);
        }
        list_append(&changed, packet);
        packets_count(txn, packet, COUNT_CLAIMS, (int64_t)subgroup->new_claims.count);
    }

    claim_store_insert(txn, &claims);
    shares_write_hashes(txn, &group->filled_parts);
    packet_store_write(txn, DB_UPDATE, &changed);
    jobs_save(group->packets->jobs, txn, &payouts);
}

void claim_group_decide(const struct packets *packets, struct txn *txn, const struct list *ops)
{
    struct claim_group group = {
        .packets = packets,
        .txn = txn,
        .subgroups = group_by_packet(txn, ops),
        .blocks = load_blocks(txn, ops),
        .filled_parts = list_in(txn->arena),
    };

    /* A packet that has ended never changes again, so late requests need no lock. */
    load_packets(txn, &group.subgroups, DB_NO_LOCK);
    if (db_is_shared(txn->db))
        load_packets(txn, &group.subgroups, DB_LOCK);

    LIST_EACH (struct subgroup, subgroup, &group.subgroups)
        decide(&group, subgroup);
    store(&group);
}
