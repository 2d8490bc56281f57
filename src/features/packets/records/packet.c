#include "features/packets/records/packet.h"

#include "base/text/text.h"

const char *const packet_state_names[PACKET_STATE_COUNT] = {
    [PACKET_OPEN] = "open",
    [PACKET_EMPTY] = "empty",
    [PACKET_EXPIRED] = "expired",
    [PACKET_FROZEN] = "frozen",
};

const char *packet_differing_term(const struct packet *packet, const struct packet *other)
{
    const struct {
        const char *name;
        bool is_same;
    } terms[] = {
        { "sender", text_is(packet->sender, other->sender) },
        { "amount", packet->amount == other->amount },
        { "count", packet->share_count == other->share_count },
        { "split", packet->split == other->split },
        { "opens_at", packet->opens_at == other->opens_at },
        { "expires_in", packet->lifetime_ms == other->lifetime_ms },
        { "payout_queue",
          text_is(text_or(packet->payout_queue, ""), text_or(other->payout_queue, "")) },
    };

    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        if (!terms[i].is_same)
            return terms[i].name;
    }
    return NULL;
}

int64_t packet_remaining_count(const struct packet *packet)
{
    return packet_has_ended(packet) ? 0 : packet->share_count - packet->claimed_count;
}

int64_t packet_remaining_amount(const struct packet *packet)
{
    return packet->amount - packet->claimed_amount - packet->refunded_amount;
}

bool packet_can_pay(const struct packet *packet, int64_t share)
{
    int64_t later = packet_remaining_count(packet) - 1;
    int64_t most = packet_remaining_amount(packet) - later;

    return later >= 0 && share >= 1 && (later == 0 ? share == most : share <= most);
}

static void end(struct packet *packet, enum packet_state state, int64_t now_ms)
{
    packet->state = state;
    packet->ended_at = now_ms;
    packet->kept_since = now_ms;
}

void packet_award(struct packet *packet, struct claim *claim, int64_t share, int64_t now_ms)
{
    REQUIRE(packet->state == PACKET_OPEN && packet_can_pay(packet, share));
    packet->claimed_count++;
    packet->claimed_amount += share;

    claim->packet_number = packet->number;
    claim->seq = packet->claimed_count;
    claim->amount = share;
    claim->claimed_at = now_ms;

    if (share > packet->luckiest_amount) {
        packet->luckiest_seq = claim->seq;
        packet->luckiest_amount = share;
    }
    if (packet->claimed_count == packet->share_count)
        end(packet, PACKET_EMPTY, now_ms);
}

void packet_expire(struct packet *packet, int64_t now_ms)
{
    REQUIRE(!packet_has_ended(packet));
    packet->refunded_amount = packet_remaining_amount(packet);
    end(packet, PACKET_EXPIRED, now_ms);
}
