/* claim_group.h - decides all the claims of one commit together. Engine threads only.
 *
 * Each packet is read, locked and written once, however many ask. Where no share can be given
 * out, nothing is locked or written. */
#ifndef PACKETS_CLAIM_GROUP_H
#define PACKETS_CLAIM_GROUP_H

#include "core/blocks/blocks.h"
#include "features/packets/packets.h"

/* One request for a share. */
struct claim_request {
    const char *packet_name;
    const char *user;
    const char *ip; /* these two may be NULL */
    const char *device;
    const char *block_names[BLOCK_KIND_COUNT]; /* NULL for what was not given */
    bool wants_chinese;

    /* The outcome, in the transaction's arena. NULL if the operation was refused. */
    const struct claim *claim;
};

/* Each operation's input is a bid. Sets its `claim`, and the operation's `has_created` or `err`. */
void claim_group_decide(const struct packets *packets, struct txn *txn, const struct list *ops);

#endif
