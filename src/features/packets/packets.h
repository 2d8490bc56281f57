/* packets.h - what the parts of the red packets share. */
#ifndef PACKETS_PACKETS_H
#define PACKETS_PACKETS_H

#include "core/alerts/alerts.h"
#include "features/packets/records/packet.h"
#include "features/packets/settings.h"

/* Counters, by payout queue; "" stands for none. */
#define PACKET_COUNTS "packets"

/* Counters, by packet: the payouts that have been pruned, so that an audit does not miss them. */
#define PRUNED_PAYOUTS "pruned payouts"

enum packet_count {
    COUNT_PACKETS,
    COUNT_CLAIMS,
    COUNT_REFUNDS,
};

struct packets {
    const char *feature_name;
    const struct packet_settings *settings;
    struct jobs *jobs;
    const struct alerts *alerts;
    struct queue expiry_queue;
    struct claimant_cache *claimant_cache;
    struct crypto_key *key; /* NULL if amounts are not encrypted */

    /* For the thread that reads requests. NULL if there is no limit. */
    struct rate_limiter *rate_limiter;
    uint64_t rate_limiter_salt;
};

/* Engine threads only. Adds to one of the packet's PACKET_COUNTS. */
void packets_count(struct txn *txn, const struct packet *packet, enum packet_count count,
                   int64_t times);

#endif
