#include "base/json/write.h"
#include "base/text/mask.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

#define CLAIMS_SHOWN 100

void claim_view_put(struct buf *out, const char *name, const struct claim *claim, bool is_masked)
{
    json_begin_object(out, name);
    json_put_int(out, "seq", claim->seq);
    json_put_text(out, "user", mask_if(out->arena, claim->user_id, is_masked));
    json_put_int(out, "amount", claim->amount);
    json_put_time(out, "claimed_at", claim->claimed_at);
    json_put_text(out, "ip", is_masked ? NULL : claim->ip);
    json_put_text(out, "device", is_masked ? NULL : claim->device);
    json_put_id(out, "payout_job", claim->payout_job_id);
    json_end_object(out);
}

static void put_members(struct buf *out, const struct packet *packet, bool is_masked)
{
    json_put_text(out, "id", packet->id);
    json_put_text(out, "state", packet_state_names[packet->state]);
    json_put_text(out, "sender", mask_if(out->arena, packet->sender, is_masked));
    json_put_int(out, "amount", packet->amount);
    json_put_int(out, "count", packet->share_count);
    json_put_text(out, "split", split_names[packet->split]);
    json_put_text(out, "payout_queue", packet->payout_queue);

    json_put_int(out, "claimed_count", packet->claimed_count);
    json_put_int(out, "claimed_amount", packet->claimed_amount);
    json_put_int(out, "remaining_count", packet_remaining_count(packet));
    json_put_int(out, "remaining_amount", packet_remaining_amount(packet));
    json_put_int(out, "refunded_amount", packet->refunded_amount);
    json_put_id(out, "refund_job", packet->refund_job_id);

    json_put_text(out, "created_by", packet->created_by);
    json_put_time(out, "created_at", packet->created_at);
    json_put_time(out, "opens_at", packet_opening_time(packet));
    json_put_time(out, "expires_at", packet->expires_at);
    json_put_time(out, "ended_at", packet->ended_at);
    json_put_bool(out, "pruned", packet->is_pruned);
}

void packet_view_put_brief(struct txn *txn, struct op *op, void *packet)
{
    (void)txn;
    json_begin_object(&op->reply, NULL);
    put_members(&op->reply, packet, caller_is_masked(request_of(op)->caller));
    json_end_object(&op->reply);
}

void packet_view_put(struct txn *txn, struct op *op, const struct packet *packet)
{
    struct buf *out = &op->reply;
    bool is_masked = caller_is_masked(request_of(op)->caller);
    int64_t shown = packet->is_pruned ? 0 : min_i64(packet->claimed_count, CLAIMS_SHOWN);
    struct list claims = list_in(txn->arena);
    const struct claim *luckiest = NULL;

    if (shown > 0) {
        claims = claim_store_list(txn, txn->arena, packet, 0, (size_t)shown);
        luckiest =
            list_first(claim_store_fetch(txn, packet, DB_ARGS(db_int(packet->luckiest_seq))));
    }

    json_begin_object(out, NULL);
    put_members(out, packet, is_masked);
    if (luckiest != NULL)
        claim_view_put(out, "luckiest", luckiest, is_masked);
    else
        json_put_raw(out, "luckiest", NO_SLICE);

    json_begin_array(out, "claims");
    LIST_EACH (struct claim, claim, &claims)
        claim_view_put(out, NULL, claim, is_masked);
    json_end_array(out);
    json_end_object(out);
}
