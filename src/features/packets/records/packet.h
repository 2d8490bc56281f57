/* packet.h - a red packet, its claims, and the rules that move its money. The functions change only
 * the structs, so any thread may call them. Amounts are in the currency's smallest unit.
 *
 *   open --the last share is claimed--> empty
 *     +----its time is up, or it is closed--> expired
 *     +<---the store is restored; a person resumes it---> frozen --a person closes it--> expired */
#ifndef FEATURES_PACKETS_RECORDS_PACKET_H
#define FEATURES_PACKETS_RECORDS_PACKET_H

#include "core/blocks/blocks.h"

#define PACKET_MAX_AMOUNT INT64_C(1000000000000000) /* still exact as a JavaScript number */
#define PACKET_MAX_SHARES 1000000
#define PACKET_ID_MAX_SIZE 128
#define PACKET_ID_PUNCTUATION "-_.:"
#define CLAIMANT_MAX_SIZE BLOCK_TARGET_MAX_SIZE /* of a user's or a device's id */

/* The numbers are stored. */
enum packet_state {
    PACKET_OPEN,
    PACKET_EMPTY,
    PACKET_EXPIRED,
    PACKET_FROZEN,
    PACKET_STATE_COUNT,
};

extern const char *const packet_state_names[PACKET_STATE_COUNT];

/* The numbers are stored. */
enum split {
    SPLIT_DOUBLE_AVERAGE,
    SPLIT_LINE_SEGMENT,
    SPLIT_RANDOM,
    SPLIT_EQUAL,
    SPLIT_COUNT,
};

extern const char *const split_names[SPLIT_COUNT];

struct packet {
    const char *name; /* the tenant and the id */
    const char *tenant;
    const char *id; /* the shop's own */
    int64_t number; /* short, for the rows that belong to it; also the id of its refund job */

    /* These are the terms that the sender has set. */
    const char *sender;
    int64_t amount;
    int64_t share_count;
    enum split split;
    int64_t opens_at; /* a date; 0: at once */
    int64_t lifetime_ms;
    const char *payout_queue; /* may be NULL */

    const char *created_by; /* the token's name; NULL if the packet is older than this column */
    int64_t created_at;
    int64_t expires_at;
    enum packet_state state;
    int64_t ended_at;
    int64_t claimed_count;
    int64_t claimed_amount;
    int64_t refunded_amount;
    int64_t refund_job_id;
    int64_t luckiest_seq; /* the first of the largest claims so far; 0 if there is none */
    int64_t luckiest_amount;

    int64_t hash_salt; /* for claimant_hash */
    int64_t claimant_checksum;

    bool is_pruned;     /* its claims and shares are gone, or going */
    int64_t kept_since; /* ended_at, until they have all gone */
};

struct claim {
    int64_t packet_number;
    int64_t seq; /* from 1, with no gaps */
    const char *user_id;
    int64_t amount;
    int64_t claimed_at;
    const char *ip; /* these two may be NULL */
    const char *device;
    int64_t payout_job_id;
};

/* Returns the name of the first term in which the two differ, or NULL. */
const char *packet_differing_term(const struct packet *packet, const struct packet *other);

/* These two return what can still be claimed. */
int64_t packet_remaining_count(const struct packet *packet);
int64_t packet_remaining_amount(const struct packet *packet);

/* Returns whether the next share can be this amount. It is false only for a damaged store. */
bool packet_can_pay(const struct packet *packet, int64_t share);

/* Gives the next share to `claim`, which has its user. packet_can_pay must allow it. */
void packet_award(struct packet *packet, struct claim *claim, int64_t share, int64_t now_ms);

/* Ends a packet that has not ended. What remains becomes its refund. */
void packet_expire(struct packet *packet, int64_t now_ms);

/* split.c splits a sum into shares. */

#define RANDOM_POOL_SIZE 256

/* The pool fetches random numbers many at a time. Set `fill`, and leave the rest zero. */
struct random_pool {
    void (*fill)(void *bytes, size_t size);
    uint64_t values[RANDOM_POOL_SIZE];
    size_t left;
};

/* Returns `count` shares in random order, each at least 1, that add up to `amount`. The caller has
 * checked that 1 <= count <= amount, and that both are within their limits. */
int64_t *split_amount(struct arena *arena, enum split split, int64_t amount, int64_t count,
                      struct random_pool *pool);

static inline bool packet_has_ended(const struct packet *packet)
{
    return packet->state == PACKET_EMPTY || packet->state == PACKET_EXPIRED;
}

/* Returns the store's time at which the packet opens, or opened. */
static inline int64_t packet_opening_time(const struct packet *packet)
{
    return packet->expires_at - packet->lifetime_ms;
}

/* Another node's clock may be a little behind that of the node which created the packet. */
static inline bool packet_has_opened(const struct packet *packet, int64_t now_ms)
{
    return packet_opening_time(packet) <= max_i64(now_ms, packet->created_at);
}

#endif
